// SPDX-License-Identifier: MIT
#include <stdlib.h>
#include <sys/random.h>

#include "probe/clock.h"
#include "probe/worker/engine.h"

#define BUFFER_ALIGNMENT (4 * KIB)
#define PASSES_MOST 256	  /* well within what CUDA can queue behind a gate */
#define WAKE_SECONDS 1.0  /* the longest warm-up */
#define AWAKE_SECONDS 0.5 /* a link stays up for several seconds after its last use */

static struct arena *far_arena(const struct lane *lane)
{
	return lane->target ? &lane->target->memory : &lane->actor->host_memory;
}

static size_t share_of(const struct arena *arena)
{
	return arena->size / (arena->shares + arena->has_spare) / BUFFER_ALIGNMENT *
	       BUFFER_ALIGNMENT;
}

static struct arena *destination_arena(const struct lane *lane)
{
	return lane->leg->op == OP_WRITE ? far_arena(lane) : &lane->actor->memory;
}

static struct buffer take(struct arena *arena, struct device *owner, size_t size)
{
	return (struct buffer){ owner, arena->base + arena->taken++ * share_of(arena), size };
}

static void enlist(struct lanes *lanes, struct device *device)
{
	for_each(listed, lanes->devices, lanes->device_count)
		if (*listed == device)
			return;
	lanes->devices[lanes->device_count++] = device;
	device->tracks_taken = 0;
	device->memory = (struct arena){ device->memory.base, device->memory.size };
	device->host_memory = (struct arena){ device->host_memory.base, device->host_memory.size };
}

/* Gives each leg a stream and two buffers that no other leg touches. */
static void lay_out(struct lanes *lanes, struct leg *legs)
{
	for_each(lane, lanes->lane, lanes->count) {
		*lane = (struct lane){ .leg = legs++, .passes = 1 };
		lane->actor = device_at(lane->leg->from);
		lane->target = device_at(lane->leg->to);
		enlist(lanes, lane->actor);
		enlist(lanes, lane->target ?: lane->actor);
		lane->track = device_take_track(lane->actor);
		lane->actor->memory.shares++;
		far_arena(lane)->shares++;
		destination_arena(lane)->has_spare = lanes->count > 1;
	}
	for_each(lane, lanes->lane, lanes->count) {
		size_t room = MIN(share_of(&lane->actor->memory), share_of(far_arena(lane)));
		size_t size = MIN(lanes->method->bytes, room - ROUND_SHIFT);
		const struct arena *arena = destination_arena(lane);
		struct buffer near = take(&lane->actor->memory, lane->actor, size);
		struct buffer far = take(far_arena(lane), lane->target, size);

		lane->source = lane->leg->op == OP_WRITE ? near : far;
		lane->destination = lane->leg->op == OP_WRITE ? far : near;
		lane->source.size += ROUND_SHIFT;
		lane->spare = arena->base + arena->shares * share_of(arena);
	}
}

static void fill(const struct lanes *lanes)
{
	for_each(lane, lanes->lane, lanes->count) {
		worker_note("filling the buffers");
		if (getrandom(&lane->seed, sizeof(lane->seed), GRND_NONBLOCK) < 0)
			lane->seed = (uint64_t)(1e9 * clock_seconds());
		buffer_fill(&lane->source, lane->seed);
		buffer_poison(&lane->destination, pattern_at(lane->seed, ROUND_SHIFT));
	}
}

static void start_round(const struct lanes *lanes)
{
	round_hold(lanes);
	round_queue(lanes, 0);
	round_release(lanes);
}

/* False if data is wrong. Sizes the next round, so that fast and slow flows last equally long. */
static bool end_round(const struct lanes *lanes)
{
	double window_ms = lanes->method->window_ms;

	round_finish(lanes);
	for_each(lane, lanes->lane, lanes->count) {
		lane->pass_ms = round_pass_ms(lane);
		window_ms = MAX(window_ms, lane->pass_ms);
	}
	for_each(lane, lanes->lane, lanes->count) {
		if (lane->pass_ms > 0)
			lane->passes = MIN(window_ms / lane->pass_ms + 0.5, PASSES_MOST);
		lane->tail = lanes->count > 1 ? lane->passes / 4 + 1 : 0;
	}
	return round_check(lanes);
}

/* A slow flow that outlasts the others seems faster than it is. Times one pass under full load. */
static bool calibrate(const struct lanes *lanes)
{
	for_each(lane, lanes->lane, lanes->count) {
		lane->tail = lane->passes;
		lane->passes = 1;
	}
	start_round(lanes);
	return end_round(lanes);
}

static bool is_awake(const struct device *device)
{
	return clock_seconds() - device->seen_awake < AWAKE_SECONDS;
}

/* A link that is still slow at the last look is taken as it is, and is not waited for again. */
static void look_at_link(struct device *device, bool last_look)
{
	struct card *card = device->card;
	struct link link = nvml_read_link(device->nvml);

	card->facts.loaded_link = link;
	if (last_look)
		card->awake_generation = MIN(card->awake_generation, link.generation);
	if (link.generation >= card->awake_generation)
		device->seen_awake = clock_seconds();
}

/* An idle GPU drops its link to 2.5 GT/s. Runs rounds, and reads the links while they run. */
static bool wake_links(const struct lanes *lanes)
{
	double deadline = clock_seconds() + WAKE_SECONDS;
	struct device *drowsy[GPU_MAX];
	size_t count = 0;

	for_each(device, lanes->devices, lanes->device_count)
		if (!is_awake(*device))
			drowsy[count++] = *device;
	while (count) {
		bool last_look = clock_seconds() > deadline;

		start_round(lanes);
		for (size_t i = count; i--;) {
			look_at_link(drowsy[i], last_look);
			if (is_awake(drowsy[i]))
				drowsy[i] = drowsy[--count];
		}
		if (!end_round(lanes))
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
static bool time_rounds(const struct lanes *lanes)
{
	size_t counted = lanes->count == 1 ? 0 : TIMED_ROUNDS / 2;

	for (size_t round = 0; round < TIMED_ROUNDS; round++) {
		start_round(lanes);
		if (!end_round(lanes))
			return false;
		for_each(lane, lanes->lane, lanes->count)
			lane->samples[round] = lane->pass_ms;
	}
	for_each(lane, lanes->lane, lanes->count) {
		double *samples = lane->samples;

		qsort(samples, TIMED_ROUNDS, sizeof(*samples), compare_samples);
		if (samples[counted] > 0)
			lane->leg->gbps = (double)lane->bytes / samples[counted] / 1e6;
	}
	return true;
}

/* The first round is a single pass, since a second would fill the holes that it left. */
void engine_run(struct mailbox *mailbox)
{
	static struct lane storage[STEP_FLOWS_MAX];
	struct lanes lanes = { &mailbox->method, storage, mailbox->leg_count };

	if (!peers_map(mailbox))
		return;
	lay_out(&lanes, mailbox->legs);
	fill(&lanes);
	start_round(&lanes);
	if (!end_round(&lanes) || lanes.method->window_ms <= 0 || !wake_links(&lanes))
		return;
	if (lanes.count > 1 && !calibrate(&lanes))
		return;
	if (time_rounds(&lanes) && lanes.method->latency)
		latency_measure(&lanes);
}
