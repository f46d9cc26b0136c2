// SPDX-License-Identifier: MIT
/* Real faults for the real driver to meet. Each strikes only where twin 0 acts on twin 1. */
#include <err.h>
#include <signal.h>
#include <stdlib.h>

#include "probe/worker/device.h"
#include "twins.h"

#define STALL_NANOSECONDS 20000000000

static const char *fault;

static bool is_struck(cu_pointer to, cu_pointer from)
{
	return twin_of_memory(from) == 0 && twin_of_memory(to) == 1;
}

static cu_result faulty_copy(cu_pointer to, cu_pointer from, size_t size, cu_stream stream)
{
	if (is_struck(to, from) && streq(fault, "elsewhere"))
		to += 64 * MIB;
	if (is_struck(to, from) && streq(fault, "killed"))
		raise(SIGKILL);
	return real.cuMemcpyAsync(to, from, size, stream);
}

static cu_result faulty_launch(cu_function function, unsigned int blocks, unsigned int grid_y,
			       unsigned int grid_z, unsigned int threads, unsigned int block_y,
			       unsigned int block_z, unsigned int shared_bytes, cu_stream stream,
			       void **arguments, void **extra)
{
	const struct device *actor = device_at(0);
	uint64_t *argument = arguments[0];
	bool struck =
		function == actor->kernels[KERNEL_COPY] && is_struck(argument[0], argument[1]);

	if (struck && streq(fault, "illegal") && argument[2] >= MIB)
		argument[0] = 4 * KIB;
	if (struck && streq(fault, "unmapped"))
		argument[0] = 4 * KIB;
	if (struck && streq(fault, "stalled")) {
		actor->control->window[0] = 0;
		device_launch(
			actor, KERNEL_GATE, 0, stream,
			(uint64_t[4]){ (uintptr_t)actor->control->window, STALL_NANOSECONDS });
	}
	return real.cuLaunchKernel(function, blocks, grid_y, grid_z, threads, block_y, block_z,
				   shared_bytes, stream, arguments, extra);
}

void twins_plant_fault(void)
{
	fault = getenv("TWINS_FAULT");
	if (!fault)
		return;
	libcuda.cuMemcpyAsync = faulty_copy;
	libcuda.cuLaunchKernel = faulty_launch;
}
