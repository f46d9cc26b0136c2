// SPDX-License-Identifier: MIT
#include <err.h>
#include <langinfo.h>
#include <libsmartcols.h>
#include <stdlib.h>
#include <sys/param.h>
#include <unistd.h>
#include <wchar.h>

#include "report/terminal/terminal.h"

#define MARGIN 2
#define INSET 4
#define TREE_STEP 2    /* columns that libsmartcols draws for each level */
#define LEGEND_GAP 3   /* between entries on one line */
#define PROSE_LEAST 16 /* columns close up before one is wrapped narrower than this */

static const char *const escapes[] = {
	[TONE_STRONG] = "\033[1m",   [TONE_QUIET] = "\033[2m",	[TONE_GOOD] = "\033[32m",
	[TONE_WARNING] = "\033[33m", [TONE_BAD] = "\033[1;31m",
};

/* Outside text is ASCII, and each of the report's own symbols is one column wide. */
static int width_of_part(const char *text, size_t size)
{
	return (int)mbsnrtowcs(NULL, &text, size, 0, NULL);
}

static int width_of(const char *text)
{
	return text ? width_of_part(text, strlen(text)) : 0;
}

static void put_cell(struct sheet *sheet, struct cell cell)
{
	if (sheet->colour && cell.tone)
		fprintf(sheet->out, "%s%s\033[0m", escapes[cell.tone], cell.text);
	else
		fputs(cell.text, sheet->out);
}

/*
 * Breaks @text, which starts in @column, into lines of @width; later lines start at @indent.
 * A word that is longer than a line stays whole, since it may be a parameter to copy.
 */
static char *wrap(struct sheet *sheet, const char *text, int column, int indent, int width)
{
	char *wrapped = pool_alloc(&sheet->pool, strlen(text) + 1, indent + 1), *end = wrapped;

	for (text += strspn(text, " "); *text; text += strspn(text, " ")) {
		size_t size = strcspn(text, " ");
		int length = width_of_part(text, size);

		if (end > wrapped && column + 1 + length > width) {
			end += sprintf(end, "\n%*s", indent, "");
			column = indent;
		} else if (end > wrapped) {
			*end++ = ' ';
			column++;
		}
		end = mempcpy(end, text, size);
		column += length;
		text += size;
	}
	return wrapped;
}

static void put_block(struct sheet *sheet, int margin, int indent, struct cell lead,
		      const char *text)
{
	fprintf(sheet->out, "%*s", margin, "");
	if (lead.text) {
		put_cell(sheet, lead);
		fputs(*text ? " " : "", sheet->out);
		margin += width_of(lead.text) + 1;
	}
	fprintf(sheet->out, "%s\n", wrap(sheet, text, margin, indent, TERMINAL_WIDTH));
}

void terminal_headline(struct sheet *sheet, struct cell text)
{
	put_cell(sheet, CELL(wrap(sheet, text.text, 0, 0, TERMINAL_WIDTH), text.tone));
	fputc('\n', sheet->out);
}

static void put_heading(struct sheet *sheet, const char *title, const char *aside)
{
	fputc('\n', sheet->out);
	put_cell(sheet, CELL(title, TONE_STRONG));
	if (aside)
		fprintf(sheet->out, " %s",
			wrap(sheet, sheet_printf(sheet, "(%s)", aside), width_of(title) + 1, MARGIN,
			     TERMINAL_WIDTH));
	fputc('\n', sheet->out);
}

static void put_paragraph(struct sheet *sheet, struct cell lead, const char *text)
{
	put_block(sheet, MARGIN, lead.text ? INSET : MARGIN, lead, text);
}

static void put_detail(struct sheet *sheet, struct cell lead, const char *text)
{
	put_block(sheet, INSET, INSET + (lead.text ? MARGIN : 0), lead, text);
}

static void put_commands(struct sheet *sheet, const char *const *lines, size_t count)
{
	for_each(line, lines, count)
		fprintf(sheet->out, "%*s%s\n", INSET + MARGIN, "", *line);
}

/* Entries share a line where they fit, and none is split that need not be. */
static void put_legend(struct sheet *sheet, const struct legend *legend)
{
	int column = 0;

	for_each(entry, legend->entries, legend->count) {
		int symbol = width_of(entry->symbol.text) + 1;
		int length = symbol + width_of(entry->meaning);
		int gap = LEGEND_GAP;

		if (column && column + gap + length > TERMINAL_WIDTH) {
			fputc('\n', sheet->out);
			column = 0;
		}
		if (!column)
			gap = MARGIN;
		fprintf(sheet->out, "%*s", gap, "");
		put_cell(sheet, CELL(entry->symbol.text, entry->symbol.tone ?: TONE_STRONG));
		fprintf(sheet->out, " %s",
			wrap(sheet, entry->meaning, column + gap + symbol, INSET, TERMINAL_WIDTH));
		column += gap + length;
	}
	if (column)
		fputc('\n', sheet->out);
}

static int column_width(const struct table *table, size_t column)
{
	int widest = width_of(table->title[column]);

	for_each(row, table->rows, table->count) {
		int width =
			width_of(row->cell[column].text) + (column ? 0 : TREE_STEP * row->depth);

		if (width > widest)
			widest = width;
	}
	return widest;
}

/* What the other columns, @gap apart, leave for the one that wraps; negative if they overflow. */
static int room_left(const struct table *table, int gap)
{
	int room = TERMINAL_WIDTH - MARGIN + (table->prose ? 0 : gap);

	for (size_t i = 0; i < TABLE_COLUMNS; i++)
		if (table_uses(table, i) && !(i && i == table->prose))
			room -= column_width(table, i) + gap;
	return room;
}

static void *checked(void *allocated)
{
	if (!allocated)
		errx(STATUS_USAGE, "out of memory");
	return allocated;
}

static void add_columns(struct libscols_table *grid, const struct table *table)
{
	for (size_t i = 0; i < TABLE_COLUMNS; i++) {
		int flags = i == table->prose ? SCOLS_FL_WRAP : 0;
		struct libscols_column *column;

		if (!table_uses(table, i))
			continue;
		if (i == 0)
			flags = SCOLS_FL_TREE;
		column = checked(scols_table_new_column(grid, table->title[i] ?: "", 0, flags));
		if (flags != SCOLS_FL_WRAP)
			continue;
		scols_column_set_wrapfunc(column, scols_wrapnl_chunksize, scols_wrapnl_nextchunk,
					  NULL);
		scols_column_set_safechars(column, "\n");
	}
	scols_table_enable_noheadings(grid, !table_is_titled(table));
}

static void add_lines(struct sheet *sheet, struct libscols_table *grid, const struct table *table,
		      int room)
{
	struct libscols_line **above = pool_alloc(&sheet->pool, table->count + 1, sizeof(*above));

	for_each(row, table->rows, table->count) {
		struct libscols_line *line = checked(scols_table_new_line(grid, above[row->depth]));

		above[row->depth + 1] = line;
		for (size_t i = 0, column = 0; i < TABLE_COLUMNS; i++) {
			const char *text = row->cell[i].text;
			struct libscols_cell *cell;

			if (!table_uses(table, i))
				continue;
			cell = scols_line_get_cell(line, column++);
			if (text && i && i == table->prose)
				text = wrap(sheet, text, 0, 0, room);
			scols_cell_set_data(cell, text);
			if (row->cell[i].tone)
				scols_cell_set_color(cell, escapes[row->cell[i].tone]);
		}
	}
}

static void put_table(struct sheet *sheet, const struct table *table)
{
	struct libscols_table *grid = checked(scols_new_table());
	int least = table->prose ? MIN(column_width(table, table->prose), PROSE_LEAST) : 0;
	const char *gap = room_left(table, 2) >= least ? "  " : " ";
	char *text = NULL, *rest;

	scols_table_set_termforce(grid, SCOLS_TERMFORCE_NEVER);
	scols_table_set_column_separator(grid, gap);
	scols_table_enable_colors(grid, sheet->colour);
	add_columns(grid, table);
	add_lines(sheet, grid, table, room_left(table, (int)strlen(gap)));
	scols_print_table_to_string(grid, &text);
	scols_unref_table(grid);

	for (char *line = strtok_r(checked(text), "\n", &rest); line;
	     line = strtok_r(NULL, "\n", &rest)) {
		int length = (int)strlen(line);

		while (length && line[length - 1] == ' ')
			length--;
		fprintf(sheet->out, "%*s%.*s\n", MARGIN, "", length, line);
	}
	free(text);
}

static const struct medium terminal = {
	.heading = put_heading,
	.paragraph = put_paragraph,
	.detail = put_detail,
	.commands = put_commands,
	.table = put_table,
	.legend = put_legend,

};

struct sheet terminal_open(FILE *out, const struct diagnosis *diag)
{
	struct sheet sheet = sheet_open(out, diag, &terminal);
	const char *no_colour = getenv("NO_COLOR");

	sheet.colour =
		isatty(fileno(out)) && !(no_colour && *no_colour) && !streq(getenv("TERM"), "dumb");
	sheet.utf8 = streq(nl_langinfo(CODESET), "UTF-8");
	return sheet;
}
