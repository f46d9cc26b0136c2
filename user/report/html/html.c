// SPDX-License-Identifier: MIT
/* One page that loads nothing. It is whole without its script, which only redraws the route. */
#include "report/html/asset.h"
#include "report/html/heatmap.h"

#include "report/html/markup.h"
#include "report/report.h"
#include "report/section.h"
#include "report/symbol.h"
#include "report/html/trace.h"

/* Pairs grow with the square of the GPUs; past this the page is no longer fit to attach. */
#define MAPPED_GPUS_MAX 32
#define MAPPED_DEVICE_PAIRS_MAX 512 /* of each kind */

static void put_head(struct sheet *sheet)
{
	const struct diagnosis *diag = sheet->diag;

	fprintf(sheet->out,
		"<!DOCTYPE html>\n<html lang=\"en\">\n<head>\n<meta charset=\"utf-8\">\n"
		"<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; "
		"style-src '%s'; script-src '%s'; base-uri 'none'; form-action 'none'\">\n"
		"<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
		"<title>gpupeer: %s</title>\n<style>%s</style>\n</head>\n<body>\n"
		"<header>\n<p class=\"hint\">gpupeer " GPUPEER_VERSION "</p>\n",
		page_css.hash, page_js.hash, markup_escape(sheet, diag->answer), page_css.text);
	markup_element(sheet, "h1", section_answer(diag));
	sheet_paragraph(sheet, NULL, section_origin(sheet));
	fputs("</header>\n<main>\n", sheet->out);
}

/* The page opens on the first pair in trouble, one that ACS turns aside if there is any. */
static int interest(const struct pair *pair)
{
	if (pair->dormant)
		return 0;
	return (mark_symbols[symbol_mark(pair)].tone == TONE_BAD) + symbol_shows_acs(pair);
}

static const struct pair *opening_pair(const struct diagnosis *diag)
{
	const struct pair *best = NULL;

	if (diag->snap->gpu_count > MAPPED_GPUS_MAX)
		return NULL;
	for_each_device_kind(kind)
		if (diag->pairs[kind].count > MAPPED_DEVICE_PAIRS_MAX)
			return NULL;
	for_each_peer_pair(pair, diag)
		if (!best || interest(pair) > interest(best))
			best = pair;
	return best;
}

static void put_tree(struct sheet *sheet, const struct drawing *drawing, const struct pair *chosen)
{
	if (!drawing->topology.count)
		return;
	fputs("<section class=\"tree\">\n", sheet->out);
	topology_heading(sheet, &drawing->topology);
	if (chosen)
		fprintf(sheet->out,
			"<div class=\"caption\"><p id=\"caption\" aria-live=\"polite\">%s</p>\n"
			"<label class=\"scripted\"><input type=\"checkbox\" id=\"completion\"> "
			"Draw the data of a read coming back, in place of a write</label></div>\n",
			markup_escape(sheet, trace_caption(sheet, chosen, false)));
	drawing_put(sheet, drawing, chosen);
	topology_legend(sheet, &drawing->topology);
	fputs("</section>\n", sheet->out);
}

static void put_map(struct sheet *sheet, const struct pair *chosen)
{
	const struct diagnosis *diag = sheet->diag;

	if (!diag->pairs[ENDPOINT_GPU].count && !chosen)
		return;
	fputs("<section class=\"pairs\">\n", sheet->out);
	if (chosen) {
		sheet->medium->heading(sheet, "Pairs",
				       "the row's GPU acts on the column's memory; choose one");
		if (diag->pairs[ENDPOINT_GPU].count)
			heatmap_put(sheet, chosen);
		for_each_device_kind(kind)
			heatmap_put_devices(sheet, kind, chosen);
	} else {
		sheet->medium->heading(sheet, "Pairs", "too many to draw; --json lists each");
		symbol_legend(sheet, false);
	}
	fputs("</section>\n", sheet->out);
}

static void put_pair(struct sheet *page, const struct drawing *drawing, const struct pair *pair,
		     const struct pair *chosen)
{
	struct sheet part = *page, *sheet = &part;
	struct strings codes;

	part.medium = &markup_inner_medium;
	part.pool = (struct pool){};
	fprintf(sheet->out,
		"<section id=\"%s\" class=\"pair%s\" data-from=\"%s\" data-to=\"%s\" "
		"data-request=\"%s\" data-request-caption=\"%s\" "
		"data-completion=\"%s\" data-completion-caption=\"%s\">\n",
		heatmap_anchor(sheet, pair), pair == chosen ? " chosen" : "", pair->from->id,
		pair->to->id, trace_walk(sheet, drawing, pair, false),
		markup_escape(sheet, trace_caption(sheet, pair, false)),
		trace_walk(sheet, drawing, pair, true),
		markup_escape(sheet, trace_caption(sheet, pair, true)));
	markup_element(sheet, "h2", section_pair_answer(sheet, pair));
	section_pair(sheet, pair);
	codes = pair_codes(&sheet->pool, pair);
	if (codes.count)
		sheet_paragraph(sheet, "Findings:", strings_join(&sheet->pool, &codes, ", "));
	fputs("</section>\n", sheet->out);
	pool_release(&part.pool);
}

static void put_pairs(struct sheet *sheet, const struct drawing *drawing, const struct pair *chosen)
{
	const struct diagnosis *diag = sheet->diag;

	if (!chosen)
		return;
	fputs("<div class=\"walks\">\n", sheet->out);
	for_each_peer_pair(pair, diag)
		put_pair(sheet, drawing, pair, chosen);
	fputs("</div>\n", sheet->out);
}

int report_html(FILE *out, const struct diagnosis *diag)
{
	struct sheet sheet = sheet_open(out, diag, &markup_medium);
	const struct pair *chosen = opening_pair(diag);
	struct drawing drawing;

	sheet.utf8 = true;
	drawing = drawing_lay_out(&sheet);
	put_head(&sheet);
	fputs("<div class=\"columns\">\n", out);
	put_tree(&sheet, &drawing, chosen);
	put_map(&sheet, chosen);
	fputs("</div>\n<div class=\"columns\">\n<div class=\"words\">\n", out);
	section_body(&sheet);
	fputs("</div>\n", out);
	put_pairs(&sheet, &drawing, chosen);
	fprintf(out, "</div>\n</main>\n<script>%s</script>\n</body>\n</html>\n", page_js.text);
	return sheet_close(&sheet);
}
