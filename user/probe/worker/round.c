// SPDX-License-Identifier: MIT
#include <sys/param.h>

#include "probe/worker/engine.h"

/* A gate opens by itself after this, in case a full queue keeps the CPU from opening it. */
#define GATE_NANOSECONDS 200000000

/* Under a tool that makes every launch wait, each gate would only time out. */
#define GATE_TIMEOUTS_MOST 3

static bool has_gate(const struct device *device)
{
	return device->has_kernels && device->gate_timeouts < GATE_TIMEOUTS_MOST;
}

void round_hold_stream(const struct device *device, cu_stream stream)
{
	if (has_gate(device))
		device_launch(device, KERNEL_GATE, 0, stream,
			      (uint64_t[4]){ (uintptr_t)&device->control->gate_open,
					     GATE_NANOSECONDS,
					     (uintptr_t)&device->control->gate_timed_out });
}

void round_hold(const struct batch *batch)
{
	worker_note("moving data");
	for (size_t i = 0; i < batch->device_count; i++) {
		const struct device *device = batch->devices[i];

		device->control->gate_open = 0;
		device->control->gate_timed_out = device->gate_timeouts == GATE_TIMEOUTS_MOST;
	}
	for_each(copy, batch->copies, batch->count)
		round_hold_stream(copy->actor, copy->timed->stream);
}

/* Kernels on one GPU split its multiprocessors, so that all of them are resident at once. */
static void push(const struct copy *copy, enum mode mode, cu_pointer to, unsigned int passes)
{
	cu_pointer from = copy->source.base + copy->shift;
	const struct device *actor = copy->actor;
	cu_stream stream = copy->timed->stream;

	if (copy->transfer->engine == ENGINE_SM) {
		device_copy(actor, MAX(1, actor->multiprocessors / actor->flow_stream_count),
			    stream, to, from, copy->bytes, passes);
		return;
	}
	while (passes--)
		if (mode == MODE_STAGED)
			CU(cuMemcpyPeerAsync, to, copy->destination.owner->context, from,
			   copy->source.owner->context, copy->bytes, stream);
		else
			CU(cuMemcpyAsync, to, from, copy->bytes, stream);
}

void round_queue(const struct batch *batch, size_t size)
{
	for_each(copy, batch->copies, batch->count) {
		const struct timed_stream *timed = copy->timed;
		enum mode mode = batch->method->mode;

		copy->bytes = size ? size : copy->destination.size;
		device_enter(copy->actor);
		/* An untimed pass gets a lone flow's engine going, with the last round's data. */
		if (batch->count == 1 && copy->pass_ms > 0)
			push(copy, mode, copy->destination.base, 1);
		copy->shift = ROUND_SHIFT - copy->shift;
		CU(cuEventRecord, timed->start, timed->stream);
		push(copy, mode, copy->destination.base, copy->passes);
		CU(cuEventRecord, timed->end, timed->stream);
		if (copy->tail)
			push(copy, mode, copy->spare, copy->tail);
	}
}

void round_release(const struct batch *batch)
{
	for_each(device, batch->devices, batch->device_count)
		(*device)->control->gate_open = 1;
}

void round_finish(const struct batch *batch)
{
	for_each(copy, batch->copies, batch->count)
		device_wait(copy->actor, copy->timed->stream);
	for_each(each, batch->devices, batch->device_count) {
		struct device *device = *each;

		device_wait(device, device->stream);
		if (device->flow_stream_count && has_gate(device))
			device->gate_timeouts =
				device->control->gate_timed_out ? device->gate_timeouts + 1 : 0;
	}
}

bool round_gate_timed_out(const struct batch *batch)
{
	for_each(copy, batch->copies, batch->count)
		if (copy->actor->control->gate_timed_out)
			return true;
	return false;
}

bool round_check(const struct batch *batch)
{
	bool intact = true;

	if (cu_last_error.code)
		return false;
	for_each(copy, batch->copies, batch->count) {
		struct buffer written = { copy->destination.owner, copy->destination.base,
					  copy->bytes };
		uint64_t last_seed = pattern_at(copy->seed, ROUND_SHIFT - copy->shift);
		struct tally tally;

		worker_note("checking the data");
		tally = buffer_check(&written, pattern_at(copy->seed, copy->shift));
		if (transfer_judge(copy->transfer, tally, copy->bytes / sizeof(uint64_t)))
			continue;
		intact = false;
		/* What a lost round leaves behind is the data of the round before. */
		copy->transfer->tally.stale += buffer_check(&written, last_seed).good;
	}
	return intact && !cu_last_error.code;
}

double round_pass_ms(const struct copy *copy)
{
	float ms = 0;

	device_enter(copy->actor);
	CU(cuEventElapsedTime, &ms, copy->timed->start, copy->timed->end);
	return (double)ms / copy->passes;
}
