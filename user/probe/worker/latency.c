// SPDX-License-Identifier: MIT
/*
 * A kernel's latency is the round trip of one read, each waiting for the last. A copy engine's is
 * the time of one tiny copy among many. Under load it is always the kernel's.
 */
#include "probe/worker/engine.h"

#define TINY_BYTES 16
#define TINY_COPIES 100
#define CHASE_BYTES (2 * MIB) /* one GPU page, so that TLB misses stay out of it */
#define CHASE_ALIGNMENT 128

static struct chase *chase_of(const struct lane *lane)
{
	return &lane->actor->desk->chases[lane->track - lane->actor->tracks];
}

/* A GPU's chases take turns on one stream, and all are over before the load is. */
static void queue_chase(const struct lane *lane, double window_ms)
{
	const struct buffer *far = lane->leg->op == OP_READ ? &lane->source : &lane->destination;
	const struct device *actor = lane->actor;
	size_t reach = CHASE_BYTES;

	while (reach > far->size)
		reach /= 2;
	*chase_of(lane) = (struct chase){};
	if (actor->has_kernels)
		device_launch(actor, KERNEL_CHASE, 0, actor->stream,
			      (uint64_t[]){ far->base, reach - CHASE_ALIGNMENT,
					    (uint64_t)(0.8e6 * window_ms) / actor->tracks_taken,
					    (uintptr_t)chase_of(lane) });
}

static void time_reads(const struct lanes *lanes)
{
	round_hold(lanes);
	if (lanes->count > 1)
		round_queue(lanes, 0);
	for_each(lane, lanes->lane, lanes->count)
		queue_chase(lane, lanes->method->window_ms);
	round_release(lanes);
	round_finish(lanes);
	if (!round_check(lanes))
		return;

	for_each(lane, lanes->lane, lanes->count) {
		const struct chase *chase = chase_of(lane);

		if (chase->reads)
			lane->leg->latency_us =
				(double)chase->nanoseconds / (double)chase->reads / 1e3;
	}
}

static void time_tiny_copies(const struct lanes *lanes)
{
	lanes->lane->passes = TINY_COPIES;
	round_hold(lanes);
	round_queue(lanes, TINY_BYTES);
	round_release(lanes);
	round_finish(lanes);
	if (round_check(lanes))
		lanes->lane->leg->latency_us = 1e3 * round_pass_ms(lanes->lane);
}

void latency_measure(const struct lanes *lanes)
{
	if (lanes->count == 1 && lanes->lane->leg->engine == ENGINE_CE)
		time_tiny_copies(lanes);
	else
		time_reads(lanes);
}
