// SPDX-License-Identifier: MIT
#include <stdlib.h>
#include <sys/random.h>

#include "probe/clock.h"
#include "probe/worker/engine.h"

#define BUFFER_ALIGNMENT (4 * KIB)
#define PASSES_MOST 256	  /* well within what CUDA can queue behind a gate */
#define WAKE_SECONDS 1.0  /* the longest warm-up */
#define AWAKE_SECONDS 0.5 /* a link stays up for several seconds after its last use */

static struct arena *far_arena(const struct copy *copy)
{
	return copy->target ? &copy->target->memory : &copy->actor->host_memory;
}

static size_t share_of(const struct arena *arena)
{
	return arena->size / (arena->shares + arena->has_spare) / BUFFER_ALIGNMENT *
	       BUFFER_ALIGNMENT;
}

static struct arena *destination_arena(const struct copy *copy)
{
	return copy->transfer->op == OP_WRITE ? far_arena(copy) : &copy->actor->memory;
}

static struct buffer take(struct arena *arena, struct device *owner, size_t size)
{
	return (struct buffer){ owner, arena->base + arena->taken++ * share_of(arena), size };
}

static void add_device(struct batch *batch, struct device *device)
{
	for_each(listed, batch->devices, batch->device_count)
		if (*listed == device)
			return;
	batch->devices[batch->device_count++] = device;
	device->flow_stream_count = 0;
	device->memory = (struct arena){ device->memory.base, device->memory.size };
	device->host_memory = (struct arena){ device->host_memory.base, device->host_memory.size };
}

/* Gives each transfer a stream and two buffers that no other transfer touches. */
static void lay_out(struct batch *batch, struct transfer *transfers)
{
	for_each(copy, batch->copies, batch->count) {
		*copy = (struct copy){ .transfer = transfers++, .passes = 1 };
		copy->actor = device_at(copy->transfer->from);
		copy->target = device_at(copy->transfer->to);
		add_device(batch, copy->actor);
		if (copy->target)
			add_device(batch, copy->target);
		copy->timed = device_take_stream(copy->actor);
		copy->actor->memory.shares++;
		far_arena(copy)->shares++;
		destination_arena(copy)->has_spare = batch->count > 1;
	}
	for_each(copy, batch->copies, batch->count) {
		size_t room = MIN(share_of(&copy->actor->memory), share_of(far_arena(copy)));
		size_t size = MIN(batch->method->bytes, room - ROUND_SHIFT);
		const struct arena *arena = destination_arena(copy);
		struct buffer near = take(&copy->actor->memory, copy->actor, size);
		struct buffer far = take(far_arena(copy), copy->target, size);

		copy->source = copy->transfer->op == OP_WRITE ? near : far;
		copy->destination = copy->transfer->op == OP_WRITE ? far : near;
		copy->source.size += ROUND_SHIFT;
		copy->spare = arena->base + arena->shares * share_of(arena);
	}
}

static void fill(const struct batch *batch)
{
	for_each(copy, batch->copies, batch->count) {
		worker_note("filling the buffers");
		if (getrandom(&copy->seed, sizeof(copy->seed), GRND_NONBLOCK) < 0)
			copy->seed = (uint64_t)(1e9 * clock_seconds());
		buffer_fill(&copy->source, copy->seed);
		buffer_poison(&copy->destination, pattern_at(copy->seed, ROUND_SHIFT));
	}
}

static void start_round(const struct batch *batch)
{
	round_hold(batch);
	round_queue(batch, 0);
	round_release(batch);
}

/* False if data is wrong. Sizes the next round, so that fast and slow flows last equally long. */
static bool end_round(const struct batch *batch)
{
	double window_ms = batch->method->window_ms;

	round_finish(batch);
	for_each(copy, batch->copies, batch->count) {
		copy->pass_ms = round_pass_ms(copy);
		window_ms = MAX(window_ms, copy->pass_ms);
	}
	for_each(copy, batch->copies, batch->count) {
		if (copy->pass_ms > 0)
			copy->passes = MIN(window_ms / copy->pass_ms + 0.5, PASSES_MOST);
		copy->tail = batch->count > 1 ? copy->passes / 4 + 1 : 0;
	}
	return round_check(batch);
}

/* A slow flow that outlasts the others seems faster than it is. Times one pass under full load. */
static bool calibrate(const struct batch *batch)
{
	for_each(copy, batch->copies, batch->count) {
		copy->tail = copy->passes;
		copy->passes = 1;
	}
	start_round(batch);
	return end_round(batch);
}

static bool is_awake(const struct device *device)
{
	return clock_seconds() - device->seen_awake < AWAKE_SECONDS;
}

/* A link that is still slow at the last look is taken as it is, and is not waited for again. */
static void look_at_link(struct device *device, bool last_look)
{
	struct gpu_entry *entry = device->entry;
	struct link link = nvml_read_link(device->nvml);

	entry->facts.loaded_link = link;
	if (last_look)
		entry->awake_generation = MIN(entry->awake_generation, link.generation);
	if (link.generation >= entry->awake_generation)
		device->seen_awake = clock_seconds();
}

/* An idle GPU drops its link to 2.5 GT/s. Runs rounds, and reads the links while they run. */
static bool wake_links(const struct batch *batch)
{
	double deadline = clock_seconds() + WAKE_SECONDS;
	struct device *idle[GPU_MAX];
	size_t count = 0;

	for_each(device, batch->devices, batch->device_count)
		if (!is_awake(*device))
			idle[count++] = *device;
	while (count) {
		bool last_look = clock_seconds() > deadline;

		start_round(batch);
		for (size_t i = count; i--;) {
			look_at_link(idle[i], last_look);
			if (is_awake(idle[i]))
				idle[i] = idle[--count];
		}
		if (!end_round(batch))
			return false;
	}
	return true;
}

static int compare_samples(const void *a, const void *b)
{
	double left = *(const double *)a, right = *(const double *)b;

	return (left > right) - (left < right);
}

/*
 * Other traffic can only slow a lone flow, so its best round counts. In company, one flow's best
 * round may be another's worst, so the median does.
 */
static bool time_rounds(const struct batch *batch)
{
	size_t counted = batch->count == 1 ? 0 : TIMED_ROUNDS / 2;

	for (size_t round = 0; round < TIMED_ROUNDS; round++) {
		start_round(batch);
		if (!end_round(batch))
			return false;
		for_each(copy, batch->copies, batch->count)
			copy->samples[round] = copy->pass_ms;
	}
	for_each(copy, batch->copies, batch->count) {
		double *samples = copy->samples;

		qsort(samples, TIMED_ROUNDS, sizeof(*samples), compare_samples);
		if (samples[counted] > 0)
			copy->transfer->gbps = (double)copy->bytes / samples[counted] / 1e6;
	}
	return true;
}

/* The first round is a single pass, since a second would fill the holes that it left. */
void engine_run(struct mailbox *mailbox)
{
	static struct copy storage[STEP_FLOWS_MAX];
	struct batch batch = { &mailbox->method, storage, mailbox->transfer_count };

	if (!peers_map(mailbox))
		return;
	lay_out(&batch, mailbox->transfers);
	fill(&batch);
	start_round(&batch);
	if (!end_round(&batch) || batch.method->window_ms <= 0 || !wake_links(&batch))
		return;
	if (batch.count > 1 && !calibrate(&batch))
		return;
	if (time_rounds(&batch) && batch.method->latency)
		latency_measure(&batch);
}
