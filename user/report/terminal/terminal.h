/* SPDX-License-Identifier: MIT */
/* The medium of terminals, pipes and text files. */
#pragma once

#include "report/sheet.h"

#define TERMINAL_WIDTH 80

struct sheet terminal_open(FILE *out, const struct diagnosis *diag);

/* The lines that open a report, at the left margin. */
void terminal_headline(struct sheet *sheet, struct cell text);
