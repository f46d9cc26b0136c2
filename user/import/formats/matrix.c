// SPDX-License-Identifier: MIT
#include "import/formats/matrix.h"

const char *matrix_columns(const char *text, const char *prefix, size_t *count)
{
	uint32_t number = 0;

	for (*count = 0;
	     at_word_end(scan_uint(scan_text(text, prefix), &number)) && number == *count; ++*count)
		text = scan_word(text);
	return text;
}

const char *matrix_row(const struct line *line, const char *prefix, uint32_t *row)
{
	return scan_text(scan_uint(scan_text(line->text, prefix), row), " ");
}

int matrix_damaged(struct import *import, const struct line *line, const char *program)
{
	if (line->cut)
		return TAKEN;
	return import_refuse(
		import, line->place,
		"this row does not fit its table's heading: it was wrapped, cut or edited; give the output of %s as it was printed",
		program);
}

int matrix_read_row(struct import *import, struct matrix *matrix, const struct line *line)
{
	const char *cell = matrix_row(line, "", &matrix->row);

	matrix->cell_count = 0;
	if (!cell)
		return 0;
	if (matrix->columns > GPU_MAX)
		return import_refuse_gpus(import, line->place);
	if (matrix->row >= matrix->columns)
		return at_word_end(matrix->scan_cell(cell, matrix->cell)) ?
			       matrix_damaged(import, line, matrix->program) :
			       0;
	for (; matrix->cell_count < matrix->columns; matrix->cell_count++, cell = scan_word(cell))
		if (!at_word_end(matrix->scan_cell(cell, &matrix->cell[matrix->cell_count])))
			return matrix_damaged(import, line, matrix->program);
	return at_line_end(cell) ? TAKEN : matrix_damaged(import, line, matrix->program);
}

uint32_t matrix_group(uint32_t table, uint32_t a, uint32_t b)
{
	return 1 + (table * GPU_MAX + (a < b ? a : b)) * GPU_MAX + (a < b ? b : a);
}
