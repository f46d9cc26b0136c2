// SPDX-License-Identifier: MIT
#include <sys/param.h>

#include "route/links.h"
#include "route/pairs.h"
#include "decode/product.h"

#define GENERATION_MAX 6
#define WIDTH_MAX 16

bool link_ends_at(const struct function *fn)
{
	return fn->parent && (fn->parent->type == PORT_ROOT || fn->parent->type == PORT_DOWNSTREAM);
}

struct link link_best(const struct function *lower)
{
	struct link own = lower->best_link, port = lower->parent->best_link;

	return (struct link){ MIN(own.generation, port.generation), MIN(own.width, port.width) };
}

bool link_may_be_resting(const struct function *lower)
{
	return lower->type == PORT_UPSTREAM && lower->link.generation == 1 &&
	       link_best(lower).generation > 1;
}

static const struct gpu *gpu_at(const struct snapshot *snap, const struct function *fn)
{
	if (function_is_gpu(fn))
		for_each(gpu, snap->gpus, snap->gpu_count)
			if ((*gpu)->fn == fn)
				return *gpu;
	return NULL;
}

/* What the link trained to. An idle GPU slows its link, so its speed is known only under load. */
static struct link link_trained(const struct snapshot *snap, const struct function *lower)
{
	struct link link = lower->link.width ? lower->link : lower->parent->link;
	const struct gpu *gpu = gpu_at(snap, lower);

	if (gpu)
		return (struct link){ gpu->loaded_link.generation,
				      gpu->loaded_link.width ?: link.width };
	if (link_may_be_resting(lower))
		link.generation = 0;
	return link;
}

struct link link_working(const struct snapshot *snap, const struct function *lower)
{
	struct link trained = link_trained(snap, lower), best = link_best(lower);

	return (struct link){ trained.generation ?: best.generation, trained.width ?: best.width };
}

bool link_is_degraded(const struct snapshot *snap, const struct function *lower)
{
	struct link working = link_working(snap, lower), best = link_best(lower);

	return working.width < best.width || working.generation < best.generation;
}

static void cross(struct crossings *crossings, const struct function *link, bool upwards)
{
	if (link_ends_at(link) && crossings->count < CROSSING_MAX)
		crossings->item[crossings->count++] = (struct crossing){ link, upwards };
}

static void climb(struct crossings *crossings, const struct function *fn,
		  const struct function *turn)
{
	for (; fn != turn; fn = fn->parent)
		cross(crossings, fn, true);
}

static void descend(struct crossings *crossings, const struct function *turn,
		    const struct function *fn)
{
	if (fn == turn)
		return;
	descend(crossings, turn, fn->parent);
	cross(crossings, fn, false);
}

static bool pair_links(const struct pair *pair, enum op op, struct crossings *crossings)
{
	enum route_kind kind = op == OP_WRITE ? pair->write.kind : pair->read.kind;
	const struct end *source = op == OP_WRITE ? &pair->from : &pair->to;
	const struct end *sink = op == OP_WRITE ? &pair->to : &pair->from;
	const struct function *turn = NULL;

	crossings->count = 0;
	if (pair->nvlink || kind == ROUTE_UNKNOWN || kind == ROUTE_BLOCKED)
		return false;
	if (kind == ROUTE_DIRECT && !pair->translated)
		turn = pair->from_port->parent;
	crossings->by_root = !turn;
	climb(crossings, source->fn, turn);
	descend(crossings, turn, sink->fn);
	return true;
}

static bool degraded_up_to(const struct snapshot *snap, const struct function *fn,
			   const struct function *turn)
{
	for (; fn != turn; fn = fn->parent)
		if (link_ends_at(fn) && link_is_degraded(snap, fn))
			return true;
	return false;
}

bool pair_has_degraded_link(const struct snapshot *snap, const struct pair *pair)
{
	const struct function *turn = NULL;

	if (pair->nvlink || (!pair->from_port && pair->write.kind != ROUTE_ROOT))
		return false;
	/* Where the route is unknown, only the links below the switch are sure to be crossed. */
	if (pair->from_port && pair->read.kind != ROUTE_REDIRECTED && !pair->translated)
		turn = pair->from_port->parent;
	return degraded_up_to(snap, pair->from.fn, turn) || degraded_up_to(snap, pair->to.fn, turn);
}

bool flow_links(const struct diagnosis *diag, const struct flow *flow, struct crossings *crossings)
{
	const struct function *fn = flow->from->fn;

	crossings->count = 0;
	if (flow->from->c2c == TRI_YES || (flow->to && flow->to->c2c == TRI_YES))
		return false;
	if (flow->to)
		return pair_links(diagnosis_pair(diag, flow->from, flow->to), flow->op, crossings);
	if (!fn || diag->snap->system.guest == TRI_YES || function_top(fn)->type != PORT_ROOT)
		return false;
	crossings->by_root = true;
	if (flow->op == OP_WRITE)
		climb(crossings, fn, NULL);
	else
		descend(crossings, NULL, fn);
	return true;
}

/* Without the driver a GPU may offer less than it can do, and a guest's ports are made up. */
double link_ceiling(const struct snapshot *snap, const struct end *end)
{
	struct link most = { end->product ? end->product->generation : GENERATION_MAX, WIDTH_MAX };
	struct link port;

	if (!end->fn || !link_ends_at(end->fn) || snap->system.guest == TRI_YES)
		return link_rate(most);
	port = end->fn->parent->best_link;
	if (port.generation)
		most.generation = MIN(most.generation, port.generation);
	if (port.width)
		most.width = port.width;
	return link_rate(most);
}
