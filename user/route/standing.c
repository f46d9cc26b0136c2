// SPDX-License-Identifier: MIT
#include "decode/cuda_error.h"
#include "decode/product.h"
#include "route/standing.h"

const struct fault *gpu_grave_fault(const struct snapshot *snap, const struct gpu *gpu)
{
	for_each(fault, snap->system.faults, FAULT_MAX)
		if (fault_costs_a_gpu(fault) && streq(fault->device, gpu->id))
			return fault;
	return NULL;
}

static bool driver_holds_its_like(const struct snapshot *snap, const struct gpu *gpu)
{
	for_each(other, snap->gpus, snap->gpu_count)
		if ((*other)->fn && streq((*other)->fn->driver, "nvidia") &&
		    products_are_alike(gpu, *other))
			return true;
	return false;
}

/* A capture may have been taken while a driver was being changed, so it proves less. */
static enum standing standing_off_driver(const struct snapshot *snap, const struct gpu *gpu)
{
	if (!function_is_on_vfio(gpu->fn) && driver_holds_its_like(snap, gpu))
		return snap->system.live ? STANDING_MISSING : STANDING_UNEXPLAINED;
	if (gpu->visible != TRI_NO)
		return STANDING_IN_USE;
	return *gpu->fn->driver ? STANDING_HIDDEN : STANDING_UNEXPLAINED;
}

static enum standing standing_of(const struct snapshot *snap, const struct gpu *gpu)
{
	if (gpu->lost == TRI_YES || gpu_grave_fault(snap, gpu))
		return STANDING_MISSING;
	if (gpu->open_error && !cuda_error_is_occupied(gpu->open_error))
		return STANDING_MISSING;
	if (gpu_has_other_driver(gpu))
		return standing_off_driver(snap, gpu);
	if (gpu->visible == TRI_YES)
		return STANDING_IN_USE;
	if (gpu->hidden_by > HIDING_NONE)
		return STANDING_HIDDEN;
	if (gpu->visible == TRI_UNKNOWN)
		return STANDING_IN_USE;
	return gpu->hidden_by == HIDING_NONE ? STANDING_MISSING : STANDING_UNEXPLAINED;
}

static bool is_unasked(const struct snapshot *snap, const struct gpu *gpu)
{
	for_each(other, snap->gpus, snap->gpu_count)
		if (*other != gpu &&
		    !(gpu_peer(gpu, *other)->test.unasked && gpu_peer(*other, gpu)->test.unasked))
			return false;
	return gpu->host_test.unasked;
}

static bool has_nvswitch(const struct snapshot *snap)
{
	for_each(fn, snap->functions, snap->function_count)
		if (function_is_nvswitch(*fn))
			return true;
	return false;
}

/* Beside an NVSwitch, a compute GPU is on its board. */
static bool is_switched(const struct gpu *gpu, bool nvswitch)
{
	if (gpu->nvswitch != TRI_UNKNOWN)
		return gpu->nvswitch == TRI_YES;
	return nvswitch && gpu->fn && gpu->fn->class == CLASS_3D;
}

void standings_find(struct diagnosis *diag)
{
	const struct snapshot *snap = diag->snap;
	bool nvswitch = has_nvswitch(snap);

	diag->gpus = pool_alloc(&diag->pool, snap->gpu_count, sizeof(*diag->gpus));
	for_each(each, snap->gpus, snap->gpu_count) {
		const struct gpu *gpu = *each;
		struct gpu_state *state = &diag->gpus[gpu->index];

		*state = (struct gpu_state){
			.gpu = gpu,
			.product = product_of(gpu),
			.standing = standing_of(snap, gpu),
			.switched = is_switched(gpu, nvswitch),
		};
		if (state->standing < STANDING_MISSING && is_unasked(snap, gpu))
			state->standing = STANDING_UNASKED;
	}
}
