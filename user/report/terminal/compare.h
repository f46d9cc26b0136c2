/* SPDX-License-Identifier: MIT */
/* What --compare prints. */
#pragma once

#include <stdio.h>

#include "model/comparison.h"

int report_comparison(FILE *out, const struct comparison *comparison);
int report_comparison_json(FILE *out, const struct comparison *comparison);
