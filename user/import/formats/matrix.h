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

/* A table of numbers, whose rows are labelled by number alone. */
struct matrix {
	const char *program;
	const char *(*scan_cell)(const char *text, double *value);
	size_t columns; /* 0 until the heading has been read */
	uint32_t row;
	double cell[GPU_MAX];
	size_t cell_count; /* fewer than @columns only where the file ends in the row */
};

/* Returns TAKEN with the row and its cells set, 0 if @line is no row, or a negative errno. */
int matrix_read_row(struct import *import, struct matrix *matrix, const struct line *line);

/* Whether the row that was just read is whole, and the last of @rows. */
static inline bool matrix_is_complete(const struct matrix *matrix, size_t rows)
{
	return matrix->row + 1 == rows && matrix->cell_count == matrix->columns;
}

/* The number that the two directions between @a and @b share in a roster's @table'th matrix. */
uint32_t matrix_group(uint32_t table, uint32_t a, uint32_t b);
