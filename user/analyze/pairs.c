// SPDX-License-Identifier: MIT
#include "analyze/names.h"
#include "analyze/pairs.h"
#include "analyze/route.h"

static struct end end_of_gpu(const struct gpu *gpu)
{
	return (struct end){ gpu->id, gpu, gpu->fn };
}

static struct end end_of_adapter(const struct function *fn)
{
	return (struct end){ fn->id, NULL, fn };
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

static bool has_nvswitch(const struct snapshot *snap)
{
	for_each(fn, snap->functions, snap->function_count)
		if (function_is_nvswitch(*fn))
			return true;
	return false;
}

/* Beside an NVSwitch, like compute GPUs are on its board, and the driver never tries PCIe. */
static bool takes_nvlink(const struct gpu *from, const struct gpu *to, bool nvswitch)
{
	enum tri stated = gpu_peer(from, to)->nvlink;

	if (stated != TRI_UNKNOWN)
		return stated == TRI_YES;
	if (from->nvswitch == TRI_YES && to->nvswitch == TRI_YES)
		return true;
	return nvswitch && from->fn && to->fn && from->fn->class == CLASS_3D &&
	       to->fn->class == CLASS_3D && from->fn->device == to->fn->device &&
	       from->nvswitch != TRI_NO && to->nvswitch != TRI_NO;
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
	pair->hidden = (pair->from.gpu && pair->from.gpu->visible == TRI_NO) ||
		       (pair->to.gpu && pair->to.gpu->visible == TRI_NO);
	pair->translated = !pair->nvlink && is_translated(snap, pair);
	pair->verdict = first_verdict(snap, pair);
}

static void learn_from(struct diagnosis *diag, const struct measurement *measurement)
{
	const struct flow *flow = &measurement->flow;
	struct pair *pair = diagnosis_pair(diag, flow->from, flow->to);

	/* Corrupt data is a failed test, whatever else was recorded of the pair. */
	if (measurement->intact == TRI_NO && !pair_failed(pair))
		pair->test = (struct test){ OUTCOME_LOST };
	/* No PCIe link carries this much. Data that was lost may not have been carried at all. */
	if (measurement->gbps > link_rate((struct link){ 6, 16 }) && !pair_failed(pair) &&
	    pair->access != TRI_NO && gpu_peer(flow->from, flow->to)->nvlink == TRI_UNKNOWN)
		pair->nvlink = diagnosis_pair(diag, flow->to, flow->from)->nvlink = true;
}

static void make_gpu_pairs(struct diagnosis *diag)
{
	const struct snapshot *snap = diag->snap;
	bool nvswitch = has_nvswitch(snap);

	diag->pairs =
		pool_alloc(&diag->pool, snap->gpu_count * snap->gpu_count, sizeof(struct pair));
	for_each(from, snap->gpus, snap->gpu_count) {
		for_each(to, snap->gpus, snap->gpu_count) {
			const struct peer *peer = gpu_peer(*from, *to);
			struct pair *pair = &diag->pairs[diag->pair_count];

			if (from == to)
				continue;
			diag->pair_count++;
			*pair = (struct pair){
				.from = end_of_gpu(*from),
				.to = end_of_gpu(*to),
				.access = access_of(peer),
				.nvlink = takes_nvlink(*from, *to, nvswitch),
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

static void pair_with_adapters(struct diagnosis *diag, const struct gpu *gpu)
{
	struct pair nearest = {};

	for_each(fn, diag->snap->functions, diag->snap->function_count) {
		struct pair pair;

		if (!function_is_adapter(*fn))
			continue;
		pair = (struct pair){ .from = end_of_gpu(gpu), .to = end_of_adapter(*fn) };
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
	make_gpu_pairs(diag);
	for_each(gpu, diag->snap->gpus, diag->snap->gpu_count)
		pair_with_adapters(diag, *gpu);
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
