/* SPDX-License-Identifier: MIT */
/* The JSON report, which is also the saved format. */
#pragma once

#include <stdio.h>

#include "model/comparison.h"

int report_json(FILE *out, const struct diagnosis *diag);
int report_comparison_json(FILE *out, const struct comparison *comparison);
