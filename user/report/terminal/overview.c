// SPDX-License-Identifier: MIT
#include "report/label.h"
#include "report/symbol.h"
#include "report/terminal/overview.h"
#include "report/topology.h"

enum {
	COLUMN_NAME,
	COLUMN_ADDRESS,
	COLUMN_MODEL,
	COLUMN_LINK,
	COLUMN_NUMA,
	COLUMN_SWITCH,
	COLUMN_ADAPTER,
	COLUMN_DRIVE,
};

static const char *switch_above(struct sheet *sheet, const struct function *fn)
{
	for_each_hop(hop, fn)
		if (hop->type == PORT_UPSTREAM)
			return label_address(sheet, hop->id);
	return NULL;
}

/* "mlx5_0", or "nvme0+3" where three more are as near. */
static const char *nearest_to(struct sheet *sheet, const struct gpu *gpu, enum endpoint_kind kind)
{
	const struct pair_list *list = &sheet->diag->nearest[kind];
	const char *first = NULL;
	size_t more = 0;

	for_each(pair, list->item, list->count) {
		if (pair->from->gpu != gpu)
			continue;
		if (first)
			more++;
		else
			first = label_address(sheet, endpoint_label(pair->to));
	}
	return more ? sheet_printf(sheet, "%s+%zu", first, more) : first;
}

static void fill_row(struct sheet *sheet, struct cell *cell, const struct gpu *gpu)
{
	struct opt node = gpu->fn && gpu->fn->numa_node.known ? gpu->fn->numa_node : gpu->numa_node;

	cell[COLUMN_NAME] = CELL(name_of_gpu(gpu), TONE_STRONG);
	cell[COLUMN_ADDRESS] =
		gpu->has_address ? label_marked(sheet, gpu->id) : label_marks(sheet, gpu->id);
	cell[COLUMN_MODEL] = PLAIN(label_product(sheet, gpu->fn, gpu));
	cell[COLUMN_LINK] = PLAIN(topology_link(sheet, gpu->fn, gpu));
	cell[COLUMN_NUMA] = PLAIN(node.known ? sheet_printf(sheet, "%u", node.value) : NULL);
	cell[COLUMN_SWITCH] = PLAIN(switch_above(sheet, gpu->fn));
	cell[COLUMN_ADAPTER] = PLAIN(nearest_to(sheet, gpu, ENDPOINT_ADAPTER));
	cell[COLUMN_DRIVE] = PLAIN(nearest_to(sheet, gpu, ENDPOINT_DRIVE));
}

void overview_gpus(struct sheet *sheet)
{
	struct table table = { .title = { "", "", "", "link", "NUMA", "switch", "adapter",
					  "drive" },
			       .prose = COLUMN_MODEL };
	const struct snapshot *snap = sheet->diag->snap;

	for_each(gpu, snap->gpus, snap->gpu_count)
		fill_row(sheet, table_add(sheet, &table)->cell, *gpu);
	sheet->medium->heading(sheet, "GPUs", "--html draws the whole PCIe tree");
	sheet->medium->table(sheet, &table);
}

bool overview_suffices(const struct diagnosis *diag)
{
	for_each_pair(pair, diag, ENDPOINT_GPU)
		if (symbol_mark(pair) != symbol_mark(diag->pairs[ENDPOINT_GPU].item) ||
		    symbol_shows_acs(pair))
			return false;
	return diag->pairs[ENDPOINT_GPU].count;
}

void overview_pairs(struct sheet *sheet)
{
	const struct mark_symbol *mark =
		&mark_symbols[symbol_mark(sheet->diag->pairs[ENDPOINT_GPU].item)];
	size_t uses[CONNECTION_COUNT] = {};
	struct strings parts = {};

	for_each_pair(pair, sheet->diag, ENDPOINT_GPU)
		uses[symbol_connection(pair)]++;
	for (size_t connection = 0; connection < CONNECTION_COUNT; connection++)
		if (uses[connection])
			strings_add(&sheet->pool, &parts,
				    sheet_printf(sheet, "%zu %s (%s)", uses[connection],
						 connection_symbols[connection].word,
						 connection_symbols[connection].meaning));
	sheet->medium->heading(sheet, "Pairs",
			       sheet_printf(sheet, "all are %s: %s", mark->name, mark->meaning));
	sheet_paragraph(sheet, NULL, strings_join(&sheet->pool, &parts, ", "));
}
