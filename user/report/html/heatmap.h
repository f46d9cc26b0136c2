/* SPDX-License-Identifier: MIT */
/* The page's map of the pairs. Each cell is a link to its pair. */
#pragma once

#include "report/sheet.h"

/* Pairs grow with the square of the GPUs; past this a page is no longer fit to attach. */
#define HEATMAP_GPUS_MAX 32

/* The id of @pair's part of the page. */
const char *heatmap_anchor(struct sheet *sheet, const struct pair *pair);

/* These mark @chosen, which may be NULL. */
void heatmap_put(struct sheet *sheet, const struct pair *chosen);
void heatmap_put_devices(struct sheet *sheet, enum endpoint_kind kind, const struct pair *chosen);
