// SPDX-License-Identifier: MIT
/* Islands of random access matrices, against a search of every subset. */
#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>

#include "analyze/analyze.h"

#include <cmocka.h>

#define GPUS 7

static void add_gpus(struct snapshot *snap, unsigned int count)
{
	struct error error;

	for (unsigned int i = 0; i < count; i++)
		snapshot_gpu(snap, (struct address){ .bus = i });
	assert_int_equal(snapshot_link(snap, &error), 0);
}

static bool all_reach(const struct snapshot *snap, unsigned int members)
{
	for (unsigned int a = 0; a < GPUS; a++)
		for (unsigned int b = 0; b < GPUS; b++)
			if (a != b && members >> a & members >> b & 1 &&
			    gpu_peer(snap->gpus[a], snap->gpus[b])->access != TRI_YES)
				return false;
	return true;
}

static bool is_island(const struct snapshot *snap, unsigned int members)
{
	for (unsigned int more = 1; more < 1 << GPUS; more <<= 1)
		if (!(members & more) && all_reach(snap, members | more))
			return false;
	return all_reach(snap, members) && __builtin_popcount(members) > 1 &&
	       __builtin_popcount(members) < GPUS;
}

static void islands_are_the_largest_sets(void **state)
{
	unsigned short seed[3] = { 1, 2, 3 };

	for (int round = 0; round < 300; round++) {
		_cleanup_(snapshot_release) struct snapshot snap = {};
		_cleanup_(diagnosis_release) struct diagnosis diag = {};
		bool found[1 << GPUS] = {};

		add_gpus(&snap, GPUS);
		for_each(from, snap.gpus, GPUS)
			for_each(to, snap.gpus, GPUS)
				gpu_peer(*from, *to)->access = tri_of(nrand48(seed) % 4);
		analyze(&diag, &snap);
		for_each(island, diag.islands, diag.island_count) {
			unsigned int members = 0;

			for_each(gpu, island->gpus, island->count)
				members |= 1 << (*gpu)->index;
			assert_false(found[members]);
			found[members] = true;
		}
		for (unsigned int members = 0; members < ARRAY_SIZE(found); members++)
			assert_int_equal(found[members], is_island(&snap, members));
	}
}

/* Each GPU refuses only its neighbour, which makes 2^128 islands. */
static void a_flood_of_islands_is_cut_short(void **state)
{
	_cleanup_(snapshot_release) struct snapshot snap = {};
	_cleanup_(diagnosis_release) struct diagnosis diag = {};

	add_gpus(&snap, GPU_MAX);
	for_each(from, snap.gpus, GPU_MAX)
		for_each(to, snap.gpus, GPU_MAX)
			gpu_peer(*from, *to)->access =
				tri_of((*from)->index / 2 != (*to)->index / 2);
	analyze(&diag, &snap);
	assert_int_equal(diag.island_count, 64);
	assert_non_null(strstr(diag.gaps[diag.gap_count - 1].text, "too many to list"));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(islands_are_the_largest_sets),
		cmocka_unit_test(a_flood_of_islands_is_cut_short),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
