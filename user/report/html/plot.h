/* SPDX-License-Identifier: MIT */
/* A soak's bandwidth over time. */
#pragma once

#include "report/sheet.h"

/* @soak must have an interval. */
void plot_soak(struct sheet *sheet, const struct soak *soak);
