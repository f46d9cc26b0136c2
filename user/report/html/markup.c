// SPDX-License-Identifier: MIT
#include <ctype.h>

#include "report/html/markup.h"
#include "report/html/plot.h"

const char *markup_escape(struct sheet *sheet, const char *text)
{
	static const char special[] = "&<>\"'";
	char *escaped, *end;

	if (!strpbrk(text, special))
		return text;
	escaped = end = pool_alloc(&sheet->pool, strlen(text) + 1, strlen("&#00;"));
	for (; *text; text++) {
		if (strchr(special, *text))
			end += sprintf(end, "&#%d;", *text);
		else
			*end++ = *text;
	}
	return escaped;
}

const char *markup_tone(enum tone tone)
{
	static const char *const classes[] = {
		[TONE_PLAIN] = "plain", [TONE_STRONG] = "strong",   [TONE_QUIET] = "quiet",
		[TONE_GOOD] = "good",	[TONE_WARNING] = "warning", [TONE_BAD] = "bad",
	};

	return classes[tone];
}

void markup_linked(struct sheet *sheet, const char *text, const char *link)
{
	if (link)
		fprintf(sheet->out, "<a href=\"#%s\">%s</a>", link, markup_escape(sheet, text));
	else
		fputs(markup_escape(sheet, text), sheet->out);
}

void markup_element(struct sheet *sheet, const char *tag, struct cell cell)
{
	fprintf(sheet->out, "<%s", tag);
	if (cell.tone)
		fprintf(sheet->out, " class=\"%s\"", markup_tone(cell.tone));
	if (cell.anchor)
		fprintf(sheet->out, " id=\"%s\"", cell.anchor);
	fputc('>', sheet->out);
	markup_linked(sheet, cell.text ? cell.text : "", cell.link);
	fprintf(sheet->out, "</%s>", tag);
}

/* "The fix" has the anchor the-fix. A part of a section has none, since the page has many alike. */
static void put_titled(struct sheet *sheet, int level, const char *title, const char *aside)
{
	char *anchor = sheet_printf(sheet, "%s", title);

	for (char *letter = anchor; *letter; letter++)
		*letter = isalnum((unsigned char)*letter) ? tolower(*letter) : '-';
	if (level == 2)
		fprintf(sheet->out, "<h2 id=\"%s\">%s", anchor, markup_escape(sheet, title));
	else
		fprintf(sheet->out, "<h%d>%s", level, markup_escape(sheet, title));
	if (aside)
		fprintf(sheet->out, " <small>%s</small>", markup_escape(sheet, aside));
	fprintf(sheet->out, "</h%d>\n", level);
}

static void put_heading(struct sheet *sheet, const char *title, const char *aside)
{
	put_titled(sheet, 2, title, aside);
}

static void put_inner_heading(struct sheet *sheet, const char *title, const char *aside)
{
	put_titled(sheet, 3, title, aside);
}

static void put_block(struct sheet *sheet, const char *class, struct cell lead, const char *text)
{
	if (sheet->medium == &markup_inner_medium)
		lead.anchor = NULL;
	fprintf(sheet->out, "<p class=\"%s\">", class);
	if (lead.text) {
		markup_element(sheet, "b", lead);
		fputc(' ', sheet->out);
	}
	fprintf(sheet->out, "%s</p>\n", markup_escape(sheet, text));
}

static void put_paragraph(struct sheet *sheet, struct cell lead, const char *text)
{
	put_block(sheet, "text", lead, text);
}

static void put_detail(struct sheet *sheet, struct cell lead, const char *text)
{
	put_block(sheet, "detail", lead, text);
}

static void put_commands(struct sheet *sheet, const char *const *lines, size_t count)
{
	fputs("<pre>", sheet->out);
	for_each(line, lines, count)
		fprintf(sheet->out, "%s%s", line == lines ? "" : "\n", markup_escape(sheet, *line));
	fputs("</pre>\n", sheet->out);
}

static void put_table(struct sheet *sheet, const struct table *table)
{
	fputs("<div class=\"scroll\"><table class=\"list\">\n", sheet->out);
	if (table_is_titled(table)) {
		fputs("<tr>", sheet->out);
		for (size_t i = 0; i < TABLE_COLUMNS; i++)
			if (table_uses(table, i))
				markup_element(sheet, "th", PLAIN(table->title[i]));
		fputs("</tr>\n", sheet->out);
	}
	for_each(row, table->rows, table->count) {
		fputs("<tr>", sheet->out);
		for (size_t i = 0; i < TABLE_COLUMNS; i++)
			if (table_uses(table, i))
				markup_element(sheet, "td", row->cell[i]);
		fputs("</tr>\n", sheet->out);
	}
	fputs("</table></div>\n", sheet->out);
}

static void put_legend(struct sheet *sheet, const struct legend *legend)
{
	if (!legend->count)
		return;
	fputs("<ul class=\"legend\">\n", sheet->out);
	for_each(entry, legend->entries, legend->count) {
		fputs("<li>", sheet->out);
		markup_element(sheet, "b", entry->symbol);
		fprintf(sheet->out, " %s</li>\n", markup_escape(sheet, entry->meaning));
	}
	fputs("</ul>\n", sheet->out);
}

#define MARKUP(heading_function)                                                                 \
	{                                                                                        \
		.heading = (heading_function), .paragraph = put_paragraph, .detail = put_detail, \
		.commands = put_commands, .table = put_table, .legend = put_legend,              \
		.plot = plot_soak, .roomy = true,                                                \
	}

const struct medium markup_medium = MARKUP(put_heading);
const struct medium markup_inner_medium = MARKUP(put_inner_heading);
