/* SPDX-License-Identifier: MIT */
/* What stands in for the tree and the matrix where they would not fit the screen. */
#pragma once

#include "report/sheet.h"

/* One row for each GPU, with its switch and its nearest adapter and drive. */
void overview_gpus(struct sheet *sheet);

/* Whether all pairs of GPUs have one verdict, so that a count of their paths says all. */
bool overview_suffices(const struct diagnosis *diag);

void overview_pairs(struct sheet *sheet);
