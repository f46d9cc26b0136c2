// SPDX-License-Identifier: MIT
/* Measured beside expected bandwidth, and latency: a table for each program that measured. */
#include "report/figures.h"
#include "report/label.h"
#include "report/section.h"
#include "report/symbol.h"

enum {
	COLUMN_FLOWS,
	COLUMN_HOW,
	COLUMN_WRITE,
	COLUMN_WRITE_EXPECTED,
	COLUMN_READ,
	COLUMN_READ_EXPECTED,
	COLUMN_LIMIT
};

static const char *flows_name(struct sheet *sheet, const struct figures *row)
{
	const struct flow *flow = &row->first->flow;
	const char *way;

	if (row->pairs == 1)
		return label_flow(sheet, label_gpu(sheet, flow->from), label_gpu(sheet, flow->to));
	if (!flow->to)
		return label_flow(sheet, sheet_printf(sheet, "%zu GPUs", row->pairs), "host");
	way = row->way == PATH_UNKNOWN || row->way == WAY_ALLOWED ?
		      "" :
		      sheet_printf(sheet, " %s", way_symbols[row->way].word);
	if (row->common && sheet->diag->snap->gpu_count > 2)
		return sheet_printf(sheet, "%zu%s of %s", row->pairs, way,
				    label_gpu(sheet, row->common));
	return sheet_printf(sheet, "%zu%s pairs", row->pairs, way);
}

static const char *how_name(struct sheet *sheet, const struct figures *row)
{
	const struct measurement *first = row->first;
	const char *mode =
		first->mode == MODE_BOTH_WAYS ? "both ways" : word_of(&mode_words, first->mode);

	if (first->mode == MODE_TOGETHER && first->pattern)
		mode = first->pattern;
	if (row->engines[ENGINE_CE] && row->engines[ENGINE_SM])
		return mode;
	if (first->mode == MODE_ALONE)
		return row->engines[ENGINE_SM] ? "kernel" : "copy";
	return row->engines[ENGINE_SM] ? sheet_printf(sheet, "%s, kernel", mode) : mode;
}

static struct cell rate_cell(struct sheet *sheet, const struct figures *row, enum op op)
{
	struct spread gbps = row->op[op].gbps;
	const char *range = gbps.high > 0 ? label_range(sheet, gbps.low, gbps.high) : NULL;

	/* The speed of a transfer that lost its data is no result. */
	if (row->op[op].lost)
		return CELL("DATA LOST", TONE_BAD);
	if (range && row->op[op].slow)
		return CELL(sheet_printf(sheet, "%s !", range), TONE_BAD);
	return PLAIN(range);
}

static struct cell expected_cell(struct sheet *sheet, const struct figures *row, enum op op)
{
	struct spread expected = row->op[op].expected;

	if (expected.high <= 0 || row->op[op].gbps.high <= 0)
		return PLAIN(NULL);
	return CELL(label_expected(sheet, expected.low, expected.high), TONE_QUIET);
}

static const char *limit_name(struct sheet *sheet, const struct figures *row)
{
	const char *link = label_link(sheet, row->limit->link);

	if (link && row->limit->sharers > 1)
		return sheet_printf(sheet, "%s /%u", link, row->limit->sharers);
	return link;
}

/* Names the flows only where they are not those of the row above, which *@above holds. */
static struct row *start_row(struct sheet *sheet, struct table *table,
			     const struct figures *figures, const char **above)
{
	const char *name = flows_name(sheet, figures);
	struct row *row = table_add(sheet, table);

	row->cell[COLUMN_FLOWS] = PLAIN(streq(name, *above) ? "" : name);
	row->cell[COLUMN_HOW] = PLAIN(how_name(sheet, figures));
	*above = name;
	return row;
}

static const char *source_name(struct sheet *sheet, const char *tool)
{
	if (sheet->diag->snap->system.modelled)
		return "modelled, not measured";
	return sheet_printf(sheet, "measured by %s", tool ?: "gpupeer");
}

static const char *check_name(struct sheet *sheet, const struct figure_list *list)
{
	if (list->lost)
		return sheet_printf(sheet, "data lost in %zu of %zu transfers", list->lost,
				    list->measured);
	if (list->intact == list->measured)
		return "all data arrived intact";
	if (list->intact)
		return sheet_printf(sheet, "data checked and intact in %zu of %zu transfers",
				    list->intact, list->measured);
	return "data not checked";
}

static void put_rates(struct sheet *sheet, const struct figure_list *list, const char *tool)
{
	struct table table = { .title = { "", "", "write", "expected", "read", "expected",
					  "limit" },
			       .prose = COLUMN_HOW };
	struct legend legend = {};
	const char *above = NULL;
	bool shared = false, slow = false;

	for_each(figures, list->rows, list->count) {
		struct cell write = rate_cell(sheet, figures, OP_WRITE);
		struct cell read = rate_cell(sheet, figures, OP_READ);
		struct row *row;

		if (!write.text && !read.text)
			continue;
		row = start_row(sheet, &table, figures, &above);
		row->cell[COLUMN_WRITE] = write;
		row->cell[COLUMN_READ] = read;
		row->cell[COLUMN_WRITE_EXPECTED] = expected_cell(sheet, figures, OP_WRITE);
		row->cell[COLUMN_READ_EXPECTED] = expected_cell(sheet, figures, OP_READ);
		slow |= figures->op[OP_WRITE].slow || figures->op[OP_READ].slow;
		if (!row->cell[COLUMN_WRITE_EXPECTED].text && !row->cell[COLUMN_READ_EXPECTED].text)
			continue;
		row->cell[COLUMN_LIMIT] = PLAIN(limit_name(sheet, figures));
		shared |= figures->limit->sharers > 1;
	}
	if (!table.count)
		return;
	sheet->medium->heading(sheet, "Bandwidth",
			       sheet_printf(sheet, "GB/s each way; %s; %s",
					    source_name(sheet, tool), check_name(sheet, list)));
	sheet->medium->table(sheet, &table);

	if (slow)
		legend_add(sheet, &legend, CELL("!", TONE_BAD), "slow");
	if (shared)
		legend_add(sheet, &legend, PLAIN("/N"), "N flows share the link");
	sheet->medium->legend(sheet, &legend);
}

static void put_latencies(struct sheet *sheet, const struct figure_list *list, const char *tool)
{
	struct table table = { .prose = 1 };
	const char *above = NULL;
	struct row *row = NULL;

	for_each(figures, list->rows, list->count) {
		const char *name = flows_name(sheet, figures), *text;

		if (figures->latency.high <= 0)
			continue;
		text = sheet_printf(
			sheet, "%s %s", how_name(sheet, figures),
			label_range(sheet, figures->latency.low, figures->latency.high));
		if (row && streq(name, above))
			text = sheet_printf(sheet, "%s; %s", row->cell[1].text, text);
		else
			row = table_add(sheet, &table);
		row->cell[0] = PLAIN(above = name);
		row->cell[1] = PLAIN(text);
	}
	if (!table.count)
		return;
	sheet->medium->heading(sheet, "Latency",
			       sheet_printf(sheet, "microseconds; %s", source_name(sheet, tool)));
	sheet->medium->table(sheet, &table);
}

void section_bandwidth(struct sheet *sheet, const struct pair *only)
{
	const struct snapshot *snap = sheet->diag->snap;
	struct strings tools = {};

	for_each(measurement, snap->measurements, snap->measurement_count)
		strings_add(&sheet->pool, &tools, measurement->tool);
	for_each(tool, tools.item, tools.count) {
		struct figure_list list = figures_fold(sheet, *tool, only);

		put_rates(sheet, &list, *tool);
		put_latencies(sheet, &list, *tool);
	}
}
