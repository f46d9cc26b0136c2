// SPDX-License-Identifier: MIT
#include <stdlib.h>
#include <strings.h>

#include "analyze/hardware.h"

/* NVIDIA gives each chip a block of 128 device IDs: GA102 has 2200, GA104 2480. */
#define CHIP_OF(device) ((device) >> 7)

enum tri gpus_are_unlike(const struct gpu *a, const struct gpu *b)
{
	if (a->compute_capability && b->compute_capability &&
	    a->compute_capability != b->compute_capability)
		return TRI_YES;
	if (a->fn && b->fn && a->fn->device && b->fn->device)
		return tri_of(CHIP_OF(a->fn->device) != CHIP_OF(b->fn->device));
	return TRI_UNKNOWN;
}

bool gpu_names_differ(const struct gpu *a, const struct gpu *b)
{
	if (a->name && b->name)
		return !streq(a->name, b->name);
	return a->fn && b->fn && a->fn->name && b->fn->name && !streq(a->fn->name, b->fn->name);
}

bool gpu_is_geforce_without_p2p(const struct gpu *gpu)
{
	const char *name = gpu_name(gpu);

	return name && (strstr(name, "GeForce RTX") || strstr(name, "GeForce GTX 16") ||
			strstr(name, "TITAN RTX"));
}

static struct opt package_of(const struct end *end)
{
	for_each_hop(hop, end->fn)
		if (hop->package.known)
			return hop->package;
	return (struct opt){};
}

enum tri pair_crosses_sockets(const struct pair *pair)
{
	struct opt from = package_of(&pair->from), to = package_of(&pair->to);

	if (from.known && to.known)
		return tri_of(from.value != to.value);
	return pair->path == PATH_UNKNOWN || pair->path == PATH_SYS ? TRI_UNKNOWN : TRI_NO;
}

/* The list in p2p_caps.c of NVIDIA's open kernel modules. */
static bool is_old_intel_root(const struct function *port)
{
	static const struct {
		uint16_t first, last;
	} ids[] = {
		{ 0x3408, 0x3411 },			/* X58 and 5520 */
		{ 0x3420, 0x3421 }, { 0x3c02, 0x3c0b }, /* Sandy Bridge */
		{ 0x0e02, 0x0e0b },			/* Ivy Bridge */
		{ 0x2f01, 0x2f0b },			/* Haswell */
		{ 0x6f01, 0x6f0b },			/* Broadwell */
	};

	for_each(range, ids, ARRAY_SIZE(ids))
		if (port->device >= range->first && port->device <= range->last)
			return port->vendor == VENDOR_INTEL;
	return false;
}

bool pair_crosses_old_intel_roots(const struct pair *pair)
{
	const struct function *from, *to;

	if (pair->write.kind != ROUTE_ROOT)
		return false;
	from = function_top(pair->from.fn);
	to = function_top(pair->to.fn);
	return is_old_intel_root(from) && is_old_intel_root(to) &&
	       !address_same_bus(from->address, to->address);
}

struct opt registry_value(const char *registry, const char *key)
{
	size_t length = strlen(key);

	for (const char *at = registry; at; at = strchr(at, ';')) {
		at += strspn(at, "; ");
		if (strncasecmp(at, key, length) == 0 && at[length] == '=')
			return opt_of(strtoul(at + length + 1, NULL, 0));
	}
	return (struct opt){};
}

/* Bits 1:0 are for reads and 5:4 for writes. Once the key is set, any value but 1 refuses. */
enum tri registry_forces_p2p(const struct system *system)
{
	struct opt force = registry_value(system->registry, "ForceP2P");

	return force.known ? tri_of((force.value & 0x33) == 0x11) : TRI_UNKNOWN;
}

uint64_t gpu_bar1_size(const struct gpu *gpu)
{
	uint64_t largest = gpu->bar1_bytes;

	/* NVIDIA's BAR1 is not always the second register, but it is always the largest. */
	if (!largest && gpu->fn)
		for_each(bar, gpu->fn->bars, BAR_COUNT)
			largest = bar->size > largest ? bar->size : largest;
	return largest;
}

bool gpu_bar1_is_small(const struct gpu *gpu)
{
	return gpu_bar1_size(gpu) && gpu_bar1_size(gpu) < gpu->memory_bytes;
}
