// SPDX-License-Identifier: MIT
/* Many flows at once: the patterns of --full, and the user's own --flows. */
#include "plan/planner.h"

/* Long enough for several passes of a flow that has a small share of its link. */
#define TOGETHER_WINDOW_MS 20.0

/* What a set of simultaneous flows asks of each GPU, by index. */
struct load {
	struct {
		bool peers[GPU_MAX];
		unsigned int peer_count, flow_count;
	} gpus[GPU_MAX];
	struct flows flows;
};

static bool may_run(const struct planner *planner, struct flow flow)
{
	return flow.from != flow.to && !planner_obstacle(planner, flow.from, flow.to, false);
}

static void add_flow(struct planner *planner, struct flows *flows, struct flow flow)
{
	if (may_run(planner, flow))
		*pool_push(&planner->plan->pool, flows->item, flows->count) = flow;
}

/* A mapping takes a slot at both its ends, whichever way the data goes. */
static bool has_slot(const struct load *load, const struct gpu *gpu, const struct gpu *peer)
{
	return gpu->nvswitch == TRI_YES || load->gpus[gpu->index].peers[peer->index] ||
	       load->gpus[gpu->index].peer_count < PEER_SLOTS;
}

static void take_slot(struct load *load, const struct gpu *gpu, const struct gpu *peer)
{
	load->gpus[gpu->index].peer_count += !load->gpus[gpu->index].peers[peer->index];
	load->gpus[gpu->index].peers[peer->index] = true;
}

/* Adds @flow to @load, or else returns the limit that keeps it out. */
static const char *take_on(struct pool *pool, struct load *load, const struct flow *flow)
{
	const struct gpu *from = flow->from->gpu, *to = flow->to->gpu;
	unsigned int *flow_count = &load->gpus[flow->from->index].flow_count;

	if (*flow_count == STEP_FLOWS_PER_GPU || load->flows.count == STEP_FLOWS_MAX)
		return "CUDA has too few queues";
	if (to) {
		if (!has_slot(load, from, to) || !has_slot(load, to, from))
			return "a GPU has only eight peer slots";
		take_slot(load, from, to);
		take_slot(load, to, from);
	}
	++*flow_count;
	*pool_push(pool, load->flows.item, load->flows.count) = *flow;
	return NULL;
}

/* Copies that share a copy engine run in turn, where kernels run side by side. */
static enum engine engine_for(const struct load *load)
{
	for_each(flow, load->flows.item, load->flows.count)
		if (load->gpus[flow->from->index].flow_count > 1)
			return ENGINE_SM;
	return ENGINE_CE;
}

/* With few GPUs, the patterns come to the same thing. */
static bool is_planned(const struct plan *plan, const struct flows *flows)
{
	for_each(step, plan->steps, plan->step_count)
		if (step->pattern && step->flow_count == flows->count &&
		    memcmp(step->flows, flows->item, flows->count * sizeof(*flows->item)) == 0)
			return true;
	return false;
}

static void add_load(struct planner *planner, const char *pattern, struct load *load)
{
	struct method method = { .mode = MODE_TOGETHER,
				 .window_ms = TOGETHER_WINDOW_MS,
				 .latency = planner->snap->session.depth == DEPTH_FULL };
	enum engine engine = engine_for(load);

	for_each(flow, load->flows.item, load->flows.count)
		flow->engine = engine;
	if (load->flows.count > 1 && !is_planned(planner->plan, &load->flows))
		planner_add_step(planner, method, load->flows.item, load->flows.count)->pattern =
			pattern;
}

static void note_split(struct plan *plan, const char *pattern, const char *limit)
{
	const char *clause = pool_printf(
		&plan->pool, "%s cannot run all at once, because %s, so it is split into parts",
		pattern, limit);

	if (!plan->left_out)
		plan->left_out = clause;
	else if (!strstr(plan->left_out, clause))
		plan->left_out = pool_printf(&plan->pool, "%s; %s", plan->left_out, clause);
}

/* Runs as many of @flows at once as the GPUs can take, and then as many of the rest. */
static void add_pattern(struct planner *planner, const char *pattern, struct flows flows)
{
	while (flows.count > 1) {
		_cleanup_(pool_release) struct pool scratch = {};
		struct load *load = pool_alloc(&scratch, 1, sizeof(*load));
		size_t rest = 0;

		for_each(flow, flows.item, flows.count) {
			const char *limit = take_on(&scratch, load, flow);

			if (limit && !rest)
				note_split(planner->plan, pattern, limit);
			if (limit)
				flows.item[rest++] = *flow;
		}
		add_load(planner, pattern, load);
		flows.count = rest;
	}
}

static struct flow write_of(const struct gpu *from, const struct gpu *to)
{
	return (struct flow){ &from->endpoint, &to->endpoint };
}

/* Each GPU with the next that it can reach, both ways. */
static struct flows disjoint_pairs(struct planner *planner)
{
	const struct snapshot *snap = planner->snap;
	bool taken[GPU_MAX] = {};
	struct flows flows = {};

	for (size_t a = 0; a < snap->gpu_count; a++)
		for (size_t b = a + 1; b < snap->gpu_count && !taken[a]; b++) {
			if (taken[b] || !may_run(planner, write_of(snap->gpus[a], snap->gpus[b])))
				continue;
			taken[a] = taken[b] = true;
			add_flow(planner, &flows, write_of(snap->gpus[a], snap->gpus[b]));
			add_flow(planner, &flows, write_of(snap->gpus[b], snap->gpus[a]));
		}
	return flows;
}

static struct gpu *ahead_of(const struct snapshot *snap, const struct gpu *gpu, size_t places)
{
	return snap->gpus[(gpu->index + places) % snap->gpu_count];
}

/* Each GPU to the next that it can reach, which makes one ring of each island. */
static struct flows ring(struct planner *planner)
{
	const struct snapshot *snap = planner->snap;
	bool fed[GPU_MAX] = {};
	struct flows flows = {};

	for_each(from, snap->gpus, snap->gpu_count)
		for (size_t ahead = 1; ahead < snap->gpu_count; ahead++) {
			struct gpu *to = ahead_of(snap, *from, ahead);

			if (fed[to->index] || !may_run(planner, write_of(*from, to)))
				continue;
			fed[to->index] = true;
			add_flow(planner, &flows, write_of(*from, to));
			break;
		}
	return flows;
}

/* A NULL end stands for every GPU. Neighbours come first, so that a split loads all GPUs alike. */
static struct flows between(struct planner *planner, const struct gpu *sender,
			    const struct gpu *receiver)
{
	const struct snapshot *snap = planner->snap;
	struct flows flows = {};

	for (size_t ahead = 1; ahead < snap->gpu_count; ahead++)
		for_each(from, snap->gpus, snap->gpu_count) {
			struct gpu *to = ahead_of(snap, *from, ahead);

			if ((!sender || *from == sender) && (!receiver || to == receiver))
				add_flow(planner, &flows, write_of(*from, to));
		}
	return flows;
}

void planner_add_patterns(struct planner *planner)
{
	const struct snapshot *snap = planner->snap;
	struct flows asked = {};

	for_each(flow, planner->asked.item, planner->asked.count)
		add_flow(planner, &asked, *flow);
	add_pattern(planner, "flows", asked);
	if (planner->asked.count || snap->session.depth != DEPTH_FULL)
		return;
	add_pattern(planner, "disjoint-pairs", disjoint_pairs(planner));
	add_pattern(planner, "ring", ring(planner));
	for_each(gpu, snap->gpus, snap->gpu_count)
		add_pattern(planner, "one-to-all", between(planner, *gpu, NULL));
	for_each(gpu, snap->gpus, snap->gpu_count)
		add_pattern(planner, "all-to-one", between(planner, NULL, *gpu));
	add_pattern(planner, "all-to-all", between(planner, NULL, NULL));
}
