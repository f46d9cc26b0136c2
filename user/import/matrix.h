/* SPDX-License-Identifier: MIT */
/* The tables, with a row and a column for each GPU, that NVIDIA's programs print. */
#pragma once

#include "import/reader.h"

/* Counts the column labels, PREFIX0 PREFIX1 …, at @text; returns what follows them. */
const char *matrix_columns(const char *text, const char *prefix, size_t *count);

/* If @line is a row labelled PREFIXn, sets @row and returns its cells; else NULL. */
const char *matrix_row(const struct line *line, const char *prefix, uint32_t *row);

/* For a row with a missing or wrong cell, which is an error unless the file ends in it. */
int matrix_damaged(struct import *import, const struct line *line, const char *program);

/* The number that the two directions between @a and @b share in a roster's @table'th matrix. */
uint32_t matrix_group(uint32_t table, uint32_t a, uint32_t b);
