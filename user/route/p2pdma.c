// SPDX-License-Identifier: MIT
#include "route/p2pdma.h"
#include "route/route.h"

/* Intel's, by the ID of the first function on the root bus. */
static const struct {
	uint16_t device;
	bool within_itself; /* it is not trusted to reach another host bridge */
} trusted[] = {
	{ 0x3c00, true }, { 0x3c01, true },					/* Sandy Bridge */
	{ 0x2f00, true }, { 0x2f01, true },					/* Haswell */
	{ 0x2020 },	  { 0x2030 },	    { 0x2031 }, { 0x2032 }, { 0x2033 }, /* Skylake */
	{ 0x09a2 }, /* Ice Lake and later */
};

static const struct function *common_bridge(const struct pair *pair)
{
	for_each_hop(hop, pair->from->fn)
		if (function_is_under(pair->to->fn, hop))
			return hop;
	return NULL;
}

/* Visits each function from @start up to @last, and that too. */
#define for_each_hop_to(hop, start, last) \
	for (const struct function *(hop) = (start); (hop) != (last)->parent; (hop) = (hop)->parent)

static enum tri has_detour(const struct pair *pair, const struct function *bridge)
{
	const struct function *ends[] = { pair->from->fn, pair->to->fn };
	enum tri detour = TRI_NO;

	for_each(end, ends, ARRAY_SIZE(ends)) {
		for_each_hop_to(hop, *end, bridge) {
			if (acs_has(hop, ACS_DETOURS))
				return TRI_YES;
			if (hop->acs.presence == UNREADABLE)
				detour = TRI_UNKNOWN;
		}
	}
	return detour;
}

static enum tri is_trusted(const struct snapshot *snap, const struct function *top,
			   bool within_itself)
{
	const struct function *first = snapshot_find_function(
		snap, (struct address){ top->address.domain, top->address.bus });

	/* A VMD is a host bridge of its own, which holds only root ports. */
	if (!first && function_is_under_vmd(top))
		first = top;
	if (!first || !first->device)
		return TRI_UNKNOWN;
	for_each(id, trusted, ARRAY_SIZE(trusted))
		if (first->vendor == VENDOR_INTEL && first->device == id->device)
			return tri_of(within_itself || !id->within_itself);
	return TRI_NO;
}

static enum p2pdma by_host_bridges(const struct snapshot *snap, const struct pair *pair)
{
	const struct function *a = function_top(pair->from->fn), *b = function_top(pair->to->fn);
	bool same = address_same_bus(a->address, b->address);
	enum tri from = is_trusted(snap, a, same), to = is_trusted(snap, b, same);

	/* Every AMD CPU since Zen is trusted. */
	if (snap->system.cpu == CPU_AMD || (from == TRI_YES && to == TRI_YES))
		return P2PDMA_HOST_BRIDGE;
	if (snap->system.cpu != CPU_UNKNOWN && (from == TRI_NO || to == TRI_NO))
		return P2PDMA_REFUSED;
	return P2PDMA_UNKNOWN;
}

static bool has_whole_path(const struct function *fn)
{
	return function_top(fn)->type == PORT_ROOT || function_top(fn)->on_root_bus;
}

enum p2pdma p2pdma_of(const struct snapshot *snap, const struct pair *pair)
{
	const struct function *bridge = common_bridge(pair);
	enum tri detour = bridge ? has_detour(pair, bridge) : TRI_YES;

	if (detour == TRI_NO)
		return P2PDMA_DIRECT;
	if (detour == TRI_UNKNOWN || !has_whole_path(pair->from->fn) ||
	    !has_whole_path(pair->to->fn))
		return P2PDMA_UNKNOWN;
	return by_host_bridges(snap, pair);
}

void p2pdma_add_objections(struct pool *pool, struct ports *ports, const struct pair *pair)
{
	const struct function *ends[] = { pair->from->fn, pair->to->fn };
	const struct function *bridge = common_bridge(pair);

	for_each(end, ends, bridge ? ARRAY_SIZE(ends) : 0)
		for_each_hop_to(hop, *end, bridge)
			if (acs_has(hop, ACS_DETOURS))
				ports_add(pool, ports, hop);
}
