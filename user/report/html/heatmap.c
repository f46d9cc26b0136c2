// SPDX-License-Identifier: MIT
#include "report/html/heatmap.h"
#include "report/html/markup.h"
#include "report/label.h"
#include "report/section.h"
#include "report/symbol.h"

#define HEAT_MOST 5 /* page.css has the classes heat0 to heat5 */

/* The best rate of each pair's lone writes. */
struct rates {
	double *gbps; /* by the pair's place in the diagnosis */
	double most;
};

const char *heatmap_anchor(struct sheet *sheet, const struct pair *pair)
{
	const struct diagnosis *diag = sheet->diag;

	if (pair->from->gpu && pair->to->gpu)
		return sheet_printf(sheet, "pair-%u-%u", pair->from->gpu->index,
				    pair->to->gpu->index);
	return sheet_printf(sheet, "%s-pair-%td", word_of(&endpoint_kind_words, pair->kind),
			    pair - diag->pairs[pair->kind].item);
}

static struct rates find_rates(struct sheet *sheet)
{
	const struct diagnosis *diag = sheet->diag;
	struct rates rates = { pool_alloc(&sheet->pool, diag->pairs[ENDPOINT_GPU].count,
					  sizeof(*rates.gbps)) };

	for_each(each, diag->snap->measurements, diag->snap->measurement_count) {
		const struct pair *pair;

		if (!each->flow.to->gpu || each->flow.op != OP_WRITE || each->mode != MODE_ALONE)
			continue;
		pair = flow_pair(diag, &each->flow);
		if (pair->verdict == VERDICT_BROKEN ||
		    each->gbps <= rates.gbps[pair - diag->pairs[ENDPOINT_GPU].item])
			continue;
		rates.gbps[pair - diag->pairs[ENDPOINT_GPU].item] = each->gbps;
		if (each->gbps > rates.most)
			rates.most = each->gbps;
	}
	return rates;
}

/* By bandwidth where there are figures, and else by how near the two GPUs are. */
static int heat_of(const struct pair *pair, double gbps, double most)
{
	if (most > 0)
		return gbps > 0 ? 1 + (int)(gbps / most * (HEAT_MOST - 1) + 0.5) : 0;
	if (pair->nvlink)
		return HEAT_MOST;
	return pair->path ? HEAT_MOST + PATH_PIX - pair->path : 0;
}

/* Opens a link that chooses @pair; where there is no choosing, it leads nowhere. */
static void open_link(struct sheet *sheet, const struct pair *pair, const struct pair *chosen,
		      int heat)
{
	fprintf(sheet->out, "<a class=\"choice %s heat%d\" title=\"%s\"",
		markup_tone(mark_symbols[symbol_mark(pair)].tone), heat,
		markup_escape(sheet, section_pair_answer(sheet, pair).text));
	if (chosen)
		fprintf(sheet->out, " href=\"#%s\"", heatmap_anchor(sheet, pair));
	fputs(pair == chosen ? " aria-current=\"true\">" : ">", sheet->out);
}

static void put_cell(struct sheet *sheet, const struct pair *pair, const struct pair *chosen,
		     const struct rates *rates, bool narrow)
{
	double gbps = rates->gbps[pair - sheet->diag->pairs[ENDPOINT_GPU].item];

	open_link(sheet, pair, chosen, heat_of(pair, gbps, rates->most));
	fputs(symbol_cell(sheet, pair, narrow).text, sheet->out);
	if (gbps > 0)
		markup_element(sheet, "small", PLAIN(label_range(sheet, gbps, gbps)));
	fputs("</a>", sheet->out);
}

static void put_hint(struct sheet *sheet, const struct rates *rates)
{
	bool blue = false;

	fputs("<p class=\"hint\">", sheet->out);
	if (rates->most > 0)
		fprintf(sheet->out, "Figures are GB/s of a write alone, %s. ",
			sheet->diag->snap->system.modelled ? "modelled, not measured" :
							     "as measured");
	for_each_pair(pair, sheet->diag, ENDPOINT_GPU)
		blue |= symbol_mark(pair) == (enum mark)VERDICT_CLEAR ||
			symbol_mark(pair) == (enum mark)VERDICT_VERIFIED;
	if (blue)
		fprintf(sheet->out, "The stronger the blue, the %s.",
			rates->most > 0 ? "faster" : "nearer the two GPUs");
	fputs("</p>\n", sheet->out);
}

void heatmap_put(struct sheet *sheet, const struct pair *chosen)
{
	const struct snapshot *snap = sheet->diag->snap;
	bool narrow = snap->gpu_count > SYMBOL_WORDS_MAX;
	struct rates rates = find_rates(sheet);

	fprintf(sheet->out, "<div class=\"scroll\"><table class=\"map%s\">\n<tr><td></td>",
		narrow ? " narrow" : "");
	for_each(to, snap->gpus, snap->gpu_count)
		fprintf(sheet->out, "<th scope=\"col\">%s</th>",
			name_of_gpu(*to) + (narrow ? strlen("GPU") : 0));
	for_each(from, snap->gpus, snap->gpu_count) {
		fprintf(sheet->out, "</tr>\n<tr><th scope=\"row\">%s</th>", name_of_gpu(*from));
		for_each(to, snap->gpus, snap->gpu_count) {
			fputs("<td>", sheet->out);
			if (from != to)
				put_cell(sheet,
					 diagnosis_pair(sheet->diag, &(*from)->endpoint,
							&(*to)->endpoint),
					 chosen, &rates, narrow);
			fputs("</td>", sheet->out);
		}
	}
	fputs("</tr>\n</table></div>\n", sheet->out);
	symbol_legend(sheet, narrow);
	put_hint(sheet, &rates);
}

void heatmap_put_devices(struct sheet *sheet, enum endpoint_kind kind, const struct pair *chosen)
{
	if (!sheet->diag->pairs[kind].count)
		return;
	fprintf(sheet->out,
		"<details><summary>Choose a GPU and its %s</summary><p class=\"chips\">\n",
		word_of(&endpoint_kind_words, kind));
	for_each_pair(pair, sheet->diag, kind) {
		open_link(sheet, pair, chosen, 1);
		fputs(markup_escape(sheet, label_flow(sheet, label_end(sheet, pair->from),
						      label_end(sheet, pair->to))),
		      sheet->out);
		markup_element(sheet, "small", PLAIN(symbol_cell(sheet, pair, false).text));
		fputs("</a>\n", sheet->out);
	}
	fputs("</p></details>\n", sheet->out);
}
