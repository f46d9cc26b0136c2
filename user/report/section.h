/* SPDX-License-Identifier: MIT */
/* The parts that the terminal report and the page share. One with nothing to say prints nothing. */
#pragma once

#include "report/sheet.h"

/* The answer, in the tone of the exit status. */
struct cell section_answer(const struct diagnosis *diag);

/* Where the facts came from. */
const char *section_origin(struct sheet *sheet);

void section_adapters(struct sheet *sheet);
void section_islands(struct sheet *sheet);

/* The measurements of @only, or of every flow if it is NULL. */
void section_bandwidth(struct sheet *sheet, const struct pair *only);

/* Those that touch @only, or all if it is NULL. */
void section_findings(struct sheet *sheet, const struct pair *only);

void section_fix(struct sheet *sheet);
void section_gaps(struct sheet *sheet);

/* "GPU0 -> GPU1 is degraded: …" */
struct cell section_pair_answer(struct sheet *sheet, const struct pair *pair);

/* One pair's facts, and its walks hop by hop. */
void section_pair(struct sheet *sheet, const struct pair *pair);
