// SPDX-License-Identifier: MIT
#include <sys/param.h>

#include "probe/worker/engine.h"

/* A gate opens by itself after this, in case a full queue keeps the CPU from opening it. */
#define GATE_NANOSECONDS 200000000

static void hold(const struct device *device, cu_stream stream)
{
	if (device->has_kernels)
		device_launch(
			device, KERNEL_GATE, 0, stream,
			(uint64_t[4]){ (uintptr_t)&device->desk->gate_open, GATE_NANOSECONDS });
}

void round_hold(const struct lanes *lanes)
{
	worker_note("moving data");
	for (size_t i = 0; i < lanes->device_count; i++) {
		lanes->devices[i]->desk->gate_open = 0;
		hold(lanes->devices[i], lanes->devices[i]->stream);
	}
	for_each(lane, lanes->lane, lanes->count)
		hold(lane->actor, lane->track->stream);
}

/* Kernels on one GPU split its multiprocessors, so that all of them are resident at once. */
static void push(const struct lane *lane, enum mode mode, cu_pointer to, unsigned int passes)
{
	cu_pointer from = lane->source.base + lane->shift;
	const struct device *actor = lane->actor;
	cu_stream stream = lane->track->stream;

	if (lane->leg->engine == ENGINE_SM) {
		device_launch(actor, KERNEL_COPY,
			      MAX(1, actor->multiprocessors / actor->tracks_taken), stream,
			      (uint64_t[]){ to, from, lane->bytes, passes });
		return;
	}
	while (passes--)
		if (mode == MODE_STAGED)
			CU(cuMemcpyPeerAsync, to, lane->destination.owner->context, from,
			   lane->source.owner->context, lane->bytes, stream);
		else
			CU(cuMemcpyAsync, to, from, lane->bytes, stream);
}

void round_queue(const struct lanes *lanes, size_t size)
{
	for_each(lane, lanes->lane, lanes->count) {
		const struct track *track = lane->track;
		enum mode mode = lanes->method->mode;

		lane->bytes = size ? size : lane->destination.size;
		device_enter(lane->actor);
		/* An untimed pass gets a lone flow's engine going, with the last round's data. */
		if (lanes->count == 1 && lane->pass_ms > 0)
			push(lane, mode, lane->destination.base, 1);
		lane->shift = ROUND_SHIFT - lane->shift;
		CU(cuEventRecord, track->start, track->stream);
		push(lane, mode, lane->destination.base, lane->passes);
		CU(cuEventRecord, track->end, track->stream);
		if (lane->tail)
			push(lane, mode, lane->spare, lane->tail);
	}
}

void round_release(const struct lanes *lanes)
{
	for_each(device, lanes->devices, lanes->device_count)
		(*device)->desk->gate_open = 1;
}

void round_finish(const struct lanes *lanes)
{
	for_each(lane, lanes->lane, lanes->count)
		device_wait(lane->actor, lane->track->stream);
	for_each(device, lanes->devices, lanes->device_count)
		device_wait(*device, (*device)->stream);
}

bool round_check(const struct lanes *lanes)
{
	bool intact = true;

	if (cu_failure.code)
		return false;
	for_each(lane, lanes->lane, lanes->count) {
		struct buffer written = { lane->destination.owner, lane->destination.base,
					  lane->bytes };
		struct leg *leg = lane->leg;

		worker_note("checking the data");
		leg->words = lane->bytes / sizeof(uint64_t);
		leg->tally = buffer_check(&written, pattern_at(lane->seed, lane->shift));
		leg->intact = tri_of(leg->tally.good == leg->words);
		intact &= leg->intact == TRI_YES;
	}
	return intact && !cu_failure.code;
}

double round_pass_ms(const struct lane *lane)
{
	float ms = 0;

	device_enter(lane->actor);
	CU(cuEventElapsedTime, &ms, lane->track->start, lane->track->end);
	return (double)ms / lane->passes;
}
