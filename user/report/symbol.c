// SPDX-License-Identifier: MIT
#include "report/symbol.h"

const struct way_symbol way_symbols[WAY_COUNT] = {
	[WAY_UNKNOWN] = { "", "", "path not known" },
	[PATH_PIX] = { "PIX", "p", "on one switch" },
	[PATH_PXB] = { "PXB", "m", "across several switches" },
	[PATH_PHB] = { "PHB", "h", "on one root bus" },
	[PATH_NODE] = { "NODE", "n", "across root buses" },
	[PATH_SYS] = { "SYS", "s", "across NUMA nodes" },
	[WAY_ROOT] = { "ROOT", "r", "through the root complex" },
	[WAY_ALLOWED] = { "P2P", "y", "the driver allows it; path not known" },
	[WAY_NVLINK] = { "NVL", "v", "over NVLink" },
	[WAY_READS] = { "READS", "C", "ACS sends reads up to the root complex" },
	[WAY_REDIRECTED] = { "REDIR", "R", "ACS sends it up to the root complex" },
	[WAY_BLOCKED] = { "BLOCK", "B", "ACS refuses it" },
};

const struct mark_symbol mark_symbols[MARK_COUNT] = {
	[VERDICT_UNSUPPORTED] = { "-", "-", TONE_QUIET, "unsupported", "the driver refuses P2P" },
	[VERDICT_BROKEN] = { "X", "✗", TONE_BAD, "broken", "blocked, or it failed a test" },
	[VERDICT_AT_RISK] = { "*", "*", TONE_BAD, "at-risk", "may lose data or hang" },
	[VERDICT_DEGRADED] = { "!", "!", TONE_BAD, "degraded", "redirected, narrow or slow" },
	[VERDICT_VERIFIED] = { "+", "✓", TONE_GOOD, "verified", "data arrived intact" },
	[VERDICT_UNKNOWN] = { "?", "?", TONE_WARNING, "unknown", "facts are missing" },
	[VERDICT_CLEAR] = { "", "", TONE_PLAIN, "clear",
			    "nothing seen in the way, data not checked" },
	[MARK_HIDDEN] = { "/", "/", TONE_QUIET, "hidden", "CUDA does not see one of the GPUs" },
};

static enum way way_by_place(const struct pair *pair)
{
	if (pair->path)
		return (enum way)pair->path;
	if (pair->write.kind == ROUTE_ROOT)
		return WAY_ROOT;
	return pair->access == TRI_YES ? WAY_ALLOWED : WAY_UNKNOWN;
}

enum way symbol_way(const struct pair *pair)
{
	if (pair->nvlink)
		return WAY_NVLINK;
	/* ACS words beside a refusal would read as its cause, which ACS never is. */
	if (pair->verdict == VERDICT_UNSUPPORTED)
		return way_by_place(pair);
	if (pair->write.kind == ROUTE_BLOCKED || pair->read.kind == ROUTE_BLOCKED)
		return WAY_BLOCKED;
	if (pair->write.kind == ROUTE_REDIRECTED)
		return WAY_REDIRECTED;
	return pair->read.kind == ROUTE_REDIRECTED ? WAY_READS : way_by_place(pair);
}

bool symbol_shows_acs(const struct pair *pair)
{
	enum way way = symbol_way(pair);

	return way == WAY_READS || way == WAY_REDIRECTED || way == WAY_BLOCKED;
}

enum mark symbol_mark(const struct pair *pair)
{
	return pair->hidden ? MARK_HIDDEN : (enum mark)pair->verdict;
}

static const char *mark_text(const struct sheet *sheet, const struct mark_symbol *mark)
{
	return sheet->utf8 ? mark->utf8 : mark->ascii;
}

struct cell symbol_cell(struct sheet *sheet, const struct pair *pair, bool narrow)
{
	const struct way_symbol *way = &way_symbols[symbol_way(pair)];
	const struct mark_symbol *mark = &mark_symbols[symbol_mark(pair)];
	const char *text = mark_text(sheet, mark);

	return CELL(sheet_printf(sheet, "%s%s%s", narrow ? way->letter : way->word,
				 narrow || !*text || !*way->word ? "" : " ", text),
		    mark->tone);
}

void symbol_legend(struct sheet *sheet, bool narrow)
{
	size_t way_uses[WAY_COUNT] = {}, mark_uses[MARK_COUNT] = {};
	struct legend legend = {};

	for_each_pair(pair, sheet->diag, ENDPOINT_GPU) {
		way_uses[symbol_way(pair)]++;
		mark_uses[symbol_mark(pair)]++;
	}
	for_each(way, way_symbols + 0, WAY_COUNT)
		if (way_uses[way - way_symbols] && *way->word)
			legend_add(sheet, &legend, PLAIN(narrow ? way->letter : way->word),
				   way->meaning);
	for_each(mark, mark_symbols + 0, MARK_COUNT) {
		const char *text = mark_text(sheet, mark);
		size_t uses = mark_uses[mark - mark_symbols];

		if (uses)
			legend_add(sheet, &legend, CELL(*text ? text : "unmarked:", mark->tone),
				   sheet_printf(sheet, "%s (%zu): %s", mark->name, uses,
						mark->meaning));
	}
	sheet->medium->legend(sheet, &legend);
}
