// SPDX-License-Identifier: MIT
#include <stdlib.h>

#include "report/figures.h"

/* Folding stops once a table is this short. */
#define ROWS_SHORT 8
#define ROWS_ROOMY 24

enum fold {
	FOLD_NOTHING,
	FOLD_PAIRS,
	FOLD_ENGINES
};

/* Measurements with equal keys share a row, and rows are sorted by these, in this order. */
enum {
	KEY_HOST,
	KEY_CONNECTION,
	KEY_TROUBLE,
	KEY_PAIR,
	KEY_LINK,
	KEY_MODE,
	KEY_PATTERN,
	KEY_ENGINE,
	KEY_SHARERS,
	KEY_COUNT
};

struct entry {
	const struct measurement *measurement;
	const struct expectation *expected;
	enum connection connection;
	unsigned int pair; /* numbers the flow's two ends */
	unsigned int key[KEY_COUNT];
};

struct entries {
	struct entry *item;
	size_t count;
};

static int compare_keys(const struct entry *a, const struct entry *b)
{
	for (size_t i = 0; i < KEY_COUNT; i++)
		if (a->key[i] != b->key[i])
			return a->key[i] < b->key[i] ? -1 : 1;
	return 0;
}

static int compare_entries(const void *left, const void *right)
{
	const struct entry *a = left, *b = right;
	int order = compare_keys(a, b);

	return order ? order : ORDER(a->pair, b->pair);
}

static unsigned int place_in(struct pool *pool, struct strings *list, const char *text)
{
	unsigned int place = 0;

	strings_add(pool, list, text);
	while (!streq(list->item[place], text))
		place++;
	return place;
}

static struct entry make_entry(struct sheet *sheet, enum figure_kind kind, size_t index,
			       struct strings *patterns)
{
	const struct diagnosis *diag = sheet->diag;
	const struct measurement *measurement = &diag->snap->measurements[index];
	const struct pair *pair = flow_pair(diag, &measurement->flow);
	const struct expectation *expected = &diag->expectations[index];
	struct entry entry = {
		.measurement = measurement,
		.expected = expected,
		.connection =
			pair->kind == ENDPOINT_HOST ? CONNECTION_UNKNOWN : symbol_connection(pair),
		.pair = pair - diag->all_pairs.item,
	};

	entry.key[KEY_HOST] = pair->kind;
	entry.key[KEY_MODE] = 2 * measurement->mode + measurement_is_staged_both_ways(measurement);
	entry.key[KEY_PATTERN] = place_in(&sheet->pool, patterns, measurement->pattern ?: "");
	if (kind != FIGURES_TOGETHER)
		entry.key[KEY_CONNECTION] = entry.connection;
	if (kind != FIGURES_LATENCY)
		entry.key[KEY_TROUBLE] = expected->slow || measurement->intact == TRI_NO;
	if (kind == FIGURES_APART) {
		/* The best link first, and flows with none last. */
		entry.key[KEY_LINK] = ~(expected->nvlinks << 16 | expected->link.generation << 8 |
					expected->link.width);
		entry.key[KEY_SHARERS] = expected->sharers;
	}
	return entry;
}

static bool is_of_kind(const struct measurement *measurement, enum figure_kind kind)
{
	if (measurement->mode > MODE_STAGED) /* section_jobs() and section_soak() have these */
		return false;
	if (kind == FIGURES_LATENCY)
		return measurement->latency_us > 0;
	if (measurement->gbps <= 0 && measurement->intact != TRI_NO)
		return false;
	return (measurement->mode == MODE_TOGETHER) == (kind == FIGURES_TOGETHER);
}

static bool is_of_pair(const struct flow *flow, const struct pair *pair)
{
	return flow->from == pair->from && flow->to == pair->to;
}

static struct entries select_entries(struct sheet *sheet, enum figure_kind kind, const char *tool,
				     const struct pair *only)
{
	const struct snapshot *snap = sheet->diag->snap;
	struct strings patterns = {};
	struct entries entries = {};

	for_each(each, snap->measurements, snap->measurement_count)
		if (is_of_kind(each, kind) && text_same(each->tool, tool) &&
		    (!only || is_of_pair(&each->flow, only)))
			*pool_push(&sheet->pool, entries.item, entries.count) =
				make_entry(sheet, kind, each - snap->measurements, &patterns);
	return entries;
}

/* Returns the number of rows. */
static size_t sort_entries(struct entries *entries, enum fold fold)
{
	size_t rows = 1;

	for_each(entry, entries->item, entries->count) {
		enum mode mode = entry->measurement->mode;
		bool named = mode == MODE_ALONE || mode == MODE_BOTH_WAYS; /* by its engine */
		bool apart = named && (fold < FOLD_ENGINES || entry->key[KEY_TROUBLE]);

		entry->key[KEY_PAIR] = fold < FOLD_PAIRS ? entry->pair : 0;
		entry->key[KEY_ENGINE] = apart ? entry->measurement->flow.engine : 0;
	}
	qsort(entries->item, entries->count, sizeof(*entries->item), compare_entries);
	for (size_t i = 1; i < entries->count; i++)
		rows += compare_keys(&entries->item[i - 1], &entries->item[i]) != 0;
	return rows;
}

static void widen(struct spread *spread, double value)
{
	if (value <= 0)
		return;
	if (spread->low <= 0 || value < spread->low)
		spread->low = value;
	if (value > spread->high)
		spread->high = value;
}

static bool all_touch(const struct entry *entries, size_t count, const struct endpoint *end)
{
	for_each(entry, entries, count)
		if (entry->measurement->flow.from != end && entry->measurement->flow.to != end)
			return false;
	return true;
}

static struct figures make_row(const struct entry *entries, size_t count)
{
	const struct flow *flow = &entries->measurement->flow;
	struct figures row = {
		.first = entries->measurement,
		.connection = entries->connection,
		.limit = entries->expected,

	};

	for_each(entry, entries, count) {
		const struct measurement *measurement = entry->measurement;
		enum op op = measurement->flow.op;

		row.pairs += entry == entries || entry->pair != entry[-1].pair;
		row.engines[measurement->flow.engine] = true;
		if (entry->connection != row.connection)
			row.connection = CONNECTION_UNKNOWN;
		if (entry->expected->high > 0 &&
		    (row.limit->high <= 0 || entry->expected->high < row.limit->high))
			row.limit = entry->expected;

		row.op[op].slow |= entry->expected->slow;
		row.op[op].lost |= measurement->intact == TRI_NO;
		widen(&row.op[op].gbps, measurement->gbps);
		widen(&row.op[op].expected, entry->expected->low);
		widen(&row.op[op].expected, entry->expected->high);
		widen(&row.latency, measurement->latency_us);
	}
	if (all_touch(entries, count, flow->from))
		row.common = flow->from;
	else if (flow->to->gpu && all_touch(entries, count, flow->to))
		row.common = flow->to;
	return row;
}

struct figure_list figures_fold(struct sheet *sheet, enum figure_kind kind, const char *tool,
				const struct pair *only)
{
	struct entries entries = select_entries(sheet, kind, tool, only);
	struct figure_list list = { .flows = entries.count };
	/* A copy's latency and a kernel's are different things. */
	enum fold fold = kind == FIGURES_LATENCY ? FOLD_PAIRS : FOLD_NOTHING;
	enum fold farthest = kind == FIGURES_LATENCY ? FOLD_PAIRS : FOLD_ENGINES;
	size_t start = 0, rows_max = sheet->medium->roomy || only ? ROWS_ROOMY : ROWS_SHORT;

	if (!entries.count)
		return list;
	while (sort_entries(&entries, fold) > rows_max && fold < farthest)
		fold++;
	for (size_t i = 0; i < entries.count; i++) {
		const struct entry *entry = &entries.item[i];

		list.intact += entry->measurement->intact == TRI_YES;
		list.lost += entry->measurement->intact == TRI_NO;
		if (i + 1 < entries.count && compare_keys(entry, entry + 1) == 0)
			continue;
		*pool_push(&sheet->pool, list.rows, list.count) =
			make_row(&entries.item[start], i + 1 - start);
		start = i + 1;
	}
	return list;
}
