// SPDX-License-Identifier: MIT
#include "diagnose/checks/devices/nearest.h"

#define NAMED_MAX 4

/* "GPU0 nvme0+nvme1 (PIX)", from the @count pairs of one GPU. */
static const char *say_nearest(struct pool *pool, const struct pair *pairs, size_t count)
{
	struct strings labels = {};

	for_each(pair, pairs, count <= NAMED_MAX ? count : 1)
		strings_add(pool, &labels, endpoint_label(pair->to));
	if (count > NAMED_MAX)
		strings_add(pool, &labels, pool_printf(pool, "%zu more", count - 1));
	return pool_printf(pool, "%s %s (%s)", pairs->from->name, strings_join(pool, &labels, "+"),
			   word_of(&path_words, pairs->path));
}

void finding_nearest(struct diagnosis *diag, struct finding *finding, enum endpoint_kind kind)
{
	const struct pair_list *list = &diag->nearest[kind];
	struct strings parts = {};
	size_t first = 0;

	for (size_t i = 0; i < list->count; i++) {
		finding_device(diag, finding, list->item[i].to->id);
		if (i + 1 < list->count && list->item[i + 1].from == list->item[i].from)
			continue;
		strings_add(&diag->pool, &parts,
			    say_nearest(&diag->pool, list->item + first, i + 1 - first));
		first = i + 1;
	}
	finding_evidence(diag, finding, "nearest: %s", strings_join(&diag->pool, &parts, ", "));
}
