// SPDX-License-Identifier: MIT
#include <sys/param.h>

#include "route/links.h"
#include "route/names.h"
#include "route/nvlink.h"
#include "route/pairs.h"
#include "route/route.h"
#include "route/standing.h"
#include "decode/product.h"

static struct end end_of_adapter(const struct function *fn)
{
	return (struct end){ .id = fn->id, .fn = fn, .iommu = fn->iommu };
}

/* CUDA has the last word. NVML's statuses stand in for it where they agree with each other. */
static enum tri access_of(const struct peer *peer)
{
	bool offered = peer->read_status == P2P_OK || peer->write_status == P2P_OK;
	bool refused = peer->read_status > P2P_OK || peer->write_status > P2P_OK;

	if (peer->access != TRI_UNKNOWN || offered == refused)
		return peer->access;
	return tri_of(offered);
}

/* Between GPUs on NVSwitch the driver never tries PCIe. */
static bool takes_nvlink(const struct end *from, const struct end *to)
{
	enum tri stated = gpu_peer(from->gpu, to->gpu)->nvlink;

	if (stated != TRI_UNKNOWN)
		return stated == TRI_YES;
	return from->switched && to->switched && products_are_alike(from->gpu, to->gpu);
}

static bool is_translated(const struct snapshot *snap, const struct pair *pair)
{
	if (snap->system.guest == TRI_YES || pair_iommu(pair) != IOMMU_TRANSLATING ||
	    route_is_direct_translated(pair))
		return false;
	/* NVreg_DmaRemapPeerMmio=0 makes a GPU use bus addresses, which a switch does know. */
	return !(pair_is_of_gpus(pair) && pair->read.kind == ROUTE_DIRECT &&
		 snap->system.remaps_peer_mmio == TRI_NO);
}

static bool lacks_a_fact(const struct snapshot *snap, const struct pair *pair)
{
	enum iommu_mode iommu = pair_iommu(pair);

	if (!pair->nvlink && pair_has_route(pair, ROUTE_UNKNOWN))
		return true;
	if (!pair_is_of_gpus(pair))
		return false;
	if (pair->from.standing == STANDING_UNEXPLAINED ||
	    pair->to.standing == STANDING_UNEXPLAINED)
		return true;
	if (snap->system.live && pair->access == TRI_UNKNOWN)
		return true;
	return !pair->nvlink &&
	       (iommu == IOMMU_ACTIVE || (iommu == IOMMU_UNKNOWN && snap->system.live));
}

static enum verdict first_verdict(const struct snapshot *snap, const struct pair *pair)
{
	if (pair->access == TRI_NO)
		return VERDICT_UNSUPPORTED;
	if (pair->test.outcome == OUTCOME_PASSED)
		return VERDICT_VERIFIED;
	return lacks_a_fact(snap, pair) ? VERDICT_UNKNOWN : VERDICT_CLEAR;
}

static void finish_pair(const struct snapshot *snap, struct pair *pair)
{
	pair->hidden =
		pair->from.standing == STANDING_HIDDEN || pair->to.standing == STANDING_HIDDEN;
	pair->in_scope =
		end_is_in_scope(&pair->from) && end_is_in_scope(&pair->to) && !pair->test.unasked;
	pair->translated = !pair->nvlink && is_translated(snap, pair);
	pair->verdict = first_verdict(snap, pair);
}

/* More than PCIe carries, and no more than these GPUs' NVLink could. */
static bool only_nvlink_carries(const struct snapshot *snap, const struct pair *pair, double gbps)
{
	return link_is_outrun(
		       gbps, MIN(link_ceiling(snap, &pair->from), link_ceiling(snap, &pair->to))) &&
	       !link_is_outrun(gbps, MIN(nvlink_ceiling(&pair->from), nvlink_ceiling(&pair->to)));
}

static void learn_from(struct diagnosis *diag, const struct measurement *measurement)
{
	const struct flow *flow = &measurement->flow;
	struct pair *pair = diagnosis_pair(diag, flow->from, flow->to);

	/* Corrupt data is a failed test, whatever else was recorded of the pair. */
	if (measurement->intact == TRI_NO && !pair_failed(pair))
		pair->test = (struct test){ OUTCOME_LOST };
	/* Data that was lost may not have been carried at all. */
	if (only_nvlink_carries(diag->snap, pair, measurement->gbps) && !pair_failed(pair) &&
	    measurement->mode != MODE_STAGED && pair->access != TRI_NO &&
	    gpu_peer(flow->from, flow->to)->nvlink == TRI_UNKNOWN)
		pair->nvlink = diagnosis_pair(diag, flow->to, flow->from)->nvlink = true;
}

static void make_gpu_pairs(struct diagnosis *diag)
{
	const struct snapshot *snap = diag->snap;

	diag->pairs =
		pool_alloc(&diag->pool, snap->gpu_count * snap->gpu_count, sizeof(struct pair));
	for_each(from, diag->gpus, snap->gpu_count) {
		for_each(to, diag->gpus, snap->gpu_count) {
			const struct peer *peer = gpu_peer(from->gpu, to->gpu);
			struct pair *pair = &diag->pairs[diag->pair_count];

			if (from == to)
				continue;
			diag->pair_count++;
			*pair = (struct pair){
				.from = *from,
				.to = *to,
				.access = access_of(peer),
				.nvlink = takes_nvlink(from, to),
				.test = peer->test,
			};
			route_pair(snap, pair);
		}
	}
	for_each(measurement, snap->measurements, snap->measurement_count)
		if (measurement->flow.to)
			learn_from(diag, measurement);
	for_each(pair, diag->pairs, diag->pair_count)
		finish_pair(snap, pair);
}

static void add_adapter_pair(struct diagnosis *diag, struct end from, struct end to)
{
	struct pair *pair = pool_push(&diag->pool, diag->adapter_pairs, diag->adapter_pair_count);

	*pair = (struct pair){ .from = from, .to = to };
	route_pair(diag->snap, pair);
	finish_pair(diag->snap, pair);
}

/* Of two adapters equally near, the faster is the one meant for the GPU. */
static bool is_nearer(const struct pair *pair, const struct pair *best)
{
	if (pair->path == PATH_UNKNOWN || !best->to.fn)
		return pair->path != PATH_UNKNOWN;
	if (pair->path != best->path)
		return pair->path < best->path;
	return link_rate(pair->to.fn->best_link) > link_rate(best->to.fn->best_link);
}

static void pair_with_adapters(struct diagnosis *diag, const struct end *gpu)
{
	struct pair nearest = {};

	for_each(fn, diag->snap->functions, diag->snap->function_count) {
		struct pair pair;

		if (!function_is_adapter(*fn))
			continue;
		pair = (struct pair){ .from = *gpu, .to = end_of_adapter(*fn) };
		route_pair(diag->snap, &pair);
		if (pair.path == PATH_PIX || pair.path == PATH_PXB) {
			add_adapter_pair(diag, pair.from, pair.to);
			add_adapter_pair(diag, pair.to, pair.from);
		}
		if (is_nearer(&pair, &nearest))
			nearest = pair;
	}
	if (nearest.to.fn)
		*pool_push(&diag->pool, diag->nearest_adapters, diag->nearest_adapter_count) =
			nearest;
}

void pairs_make(struct diagnosis *diag)
{
	standings_find(diag);
	for_each(gpu, diag->gpus, diag->snap->gpu_count)
		gpu->nvlinks_due = nvlinks_due(diag, gpu);
	make_gpu_pairs(diag);
	for_each(gpu, diag->gpus, diag->snap->gpu_count)
		pair_with_adapters(diag, gpu);
}

struct pair_set pairs_where(struct diagnosis *diag, pair_test *test)
{
	struct pair_set set = {};

	for_each(pair, diag->pairs, diag->pair_count)
		if (test(diag, pair))
			*pool_push(&diag->pool, set.item, set.count) = pair;
	for_each(pair, diag->adapter_pairs, diag->adapter_pair_count)
		if (test(diag, pair))
			*pool_push(&diag->pool, set.item, set.count) = pair;
	return set;
}

static const char *share_phrase(struct pool *pool, size_t count, size_t total, const char *kind)
{
	if (count < total)
		return pool_printf(pool, "%zu of %zu %s pairs", count, total, kind);
	if (total == 2)
		return pool_printf(pool, "both %s pairs", kind);
	return pool_printf(pool, "all %zu %s pairs", total, kind);
}

const char *pairs_phrase(struct diagnosis *diag, struct pair_set set)
{
	struct pool *pool = &diag->pool;
	struct strings parts = {};
	size_t gpus = 0;

	if (set.count == 1)
		return name_of_pair(pool, set.item[0]);
	for_each(pair, set.item, set.count)
		gpus += pair_is_of_gpus(*pair);
	if (gpus)
		strings_add(pool, &parts, share_phrase(pool, gpus, diag->pair_count, "GPU"));
	if (set.count > gpus)
		strings_add(pool, &parts,
			    share_phrase(pool, set.count - gpus, diag->adapter_pair_count,
					 "GPU-adapter"));
	return strings_join(pool, &parts, " and ");
}

void flow_set_add(struct diagnosis *diag, struct flow_set *set, const struct flow *flow)
{
	size_t count = diag->snap->gpu_count, ends = flow_ends(diag->snap, flow);

	if (!set->has)
		set->has = pool_alloc(&diag->pool, count * count, sizeof(*set->has));
	if (set->has[ends])
		return;
	set->has[ends] = true;
	if (flow->to)
		*pool_push(&diag->pool, set->pairs.item, set->pairs.count) =
			diagnosis_pair(diag, flow->from, flow->to);
	else
		*pool_push(&diag->pool, set->hosts, set->host_count) = flow->from;
}

const char *flow_set_phrase(struct diagnosis *diag, const struct flow_set *set)
{
	struct strings names = {}, parts = {};
	struct pool *pool = &diag->pool;

	for_each(gpu, set->hosts, set->host_count)
		strings_add(pool, &names, name_of_gpu(pool, *gpu));
	if (set->pairs.count)
		strings_add(pool, &parts,
			    pool_printf(pool, "%s %s", set->pairs.count == 1 ? "from" : "on",
					pairs_phrase(diag, set->pairs)));
	if (names.count)
		strings_add(pool, &parts,
			    pool_printf(pool, "between the host and %s", name_list(pool, &names)));
	return strings_join(pool, &parts, ", and ");
}
