/* SPDX-License-Identifier: MIT */
/* The reports that people read. Each returns 0, or a negative errno if @out would not take it. */
#pragma once

#include <stdio.h>

#include "model/comparison.h"

/* Colour and line drawing follow @out and the locale. */
int report_text(FILE *out, const struct diagnosis *diag);

/* For logs: the answer, then one unwrapped line for each problem and warning. */
int report_brief(FILE *out, const struct diagnosis *diag);

/* @pair, which may be an adapter's, must have its walks. */
int report_explain(FILE *out, const struct diagnosis *diag, const struct pair *pair);

/* Every pair must have its walks. */
int report_html(FILE *out, const struct diagnosis *diag);

int report_comparison(FILE *out, const struct comparison *comparison);
int report_comparison_html(FILE *out, const struct comparison *comparison);
