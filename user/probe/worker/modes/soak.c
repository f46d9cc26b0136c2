// SPDX-License-Identifier: MIT
/*
 * One slice of a soak. Each flow sends chunks through a ring of slots, so that its link is busy
 * with one while another is checked, and no flow waits for any other. No CPU could check as fast
 * as a link delivers, so what goes to the host is read back and checked on the GPU.
 */
#include "probe/clock.h"
#include "probe/worker/engine.h"

#define SLOTS CHECKS_PER_FLOW
#define STAGES_MOST 3 /* out, back from the host, and the check */
#define NOTE_SECONDS 0.02

/* A copy or, last in its pipeline, the check. Chunks pass through in order. */
struct stage {
	const struct copy *copy; /* NULL for the check */
	const struct device *device;
	cu_stream stream;
	cu_event done[SLOTS];
	size_t started, finished;
};

struct pipeline {
	struct stage stages[STAGES_MOST];
	struct stage *check;
	const struct copy *first, *last;
	struct tally *tallies;
	size_t chunk_bytes;
};

/* A chunk's data differs from that of the one before it in its slot, and of its neighbours. */
static size_t shift_of(size_t chunk)
{
	return chunk % (2 * SLOTS) * ROUND_SHIFT;
}

static struct buffer slot_of(const struct pipeline *line, const struct copy *copy, size_t chunk)
{
	return (struct buffer){ copy->destination.owner,
				copy->destination.base + chunk % SLOTS * line->chunk_bytes,
				line->chunk_bytes };
}

static uint64_t seed_of(const struct pipeline *line, size_t chunk)
{
	return pattern_at(line->first->seed, shift_of(chunk));
}

static void open_stage(struct stage *stage, const struct copy *copy, const struct device *device)
{
	*stage = (struct stage){ copy, device, copy ? copy->timed->stream : device->stream };
	device_enter(device);
	for_each(event, stage->done, SLOTS)
		CU(cuEventCreate, event, CU_UNTIMED);
}

/* @last is @first, or the read that brings its data back from the host. */
static void open_pipeline(struct pipeline *line, struct copy *first, const struct copy *last)
{
	struct device *checker = last->destination.owner;
	size_t room = MIN(first->destination.size, last->destination.size);

	*line = (struct pipeline){ .first = first, .last = last };
	line->chunk_bytes = room / SLOTS / ROUND_SHIFT * ROUND_SHIFT;
	line->tallies = &checker->control->tallies[checker->tally_count];
	checker->tally_count += SLOTS;
	line->check = line->stages;
	for (const struct copy *copy = first; copy <= last; copy++)
		open_stage(line->check++, copy, copy->actor);
	open_stage(line->check, NULL, checker);
	worker_note("filling the buffers");
	first->seed = pattern_new_seed();
	buffer_fill(&first->source, first->seed);
}

static void start(const struct pipeline *line, struct stage *stage)
{
	size_t chunk = stage->started++;
	const struct copy *copy = stage->copy;
	cu_pointer from = line->first->source.base + shift_of(chunk);

	if (stage != line->stages)
		from = slot_of(line, stage[-1].copy, chunk).base;
	device_enter(stage->device);
	if (!copy) {
		tally_queue(stage->device, KERNEL_CHECK, stage->device->multiprocessors, from,
			    line->chunk_bytes / sizeof(uint64_t), seed_of(line, chunk),
			    &line->tallies[chunk % SLOTS]);
	} else {
		if (!chunk)
			CU(cuEventRecord, copy->timed->start, stage->stream);
		CU(cuMemcpyAsync, slot_of(line, copy, chunk).base, from, line->chunk_bytes,
		   stage->stream);
		CU(cuEventRecord, copy->timed->end, stage->stream);
	}
	CU(cuEventRecord, stage->done[chunk % SLOTS], stage->stream);
}

static bool has_finished_another(const struct stage *stage)
{
	cu_result result;

	if (stage->finished == stage->started || cu_last_error.code)
		return false;
	device_enter(stage->device);
	result = libcuda.cuEventQuery(stage->done[stage->finished % SLOTS]);
	return result != CU_NOT_READY && cu_check("cuEventQuery", result);
}

/* What came back wrong from the host is still there, and shows which way it was damaged. */
static void judge(const struct pipeline *line, size_t chunk)
{
	const struct buffer half_way = slot_of(line, line->first, chunk);
	size_t words = line->chunk_bytes / sizeof(uint64_t);

	if (transfer_judge(line->last->transfer, line->tallies[chunk % SLOTS], words))
		line->first->transfer->intact = TRI_YES;
	else if (line->first != line->last &&
		 !transfer_judge(line->first->transfer,
				 buffer_check(&half_way, seed_of(line, chunk)), words))
		line->last->transfer->intact = TRI_UNKNOWN;
}

static bool is_damaged(const struct pipeline *line)
{
	return line->first->transfer->intact == TRI_NO || line->last->transfer->intact == TRI_NO;
}

/* Does whatever needs no waiting. False once every chunk that was sent has been checked. */
static bool advance(struct pipeline *line, bool sending)
{
	struct stage *first = line->stages, *check = line->check;

	for (struct stage *stage = first; stage <= check; stage++) {
		while (stage != first && stage->started < stage[-1].finished)
			start(line, stage);
		for (; has_finished_another(stage); stage->finished++)
			if (stage == check && !is_damaged(line))
				judge(line, stage->finished);
	}
	while (sending && !is_damaged(line) && first->started < check->finished + SLOTS)
		start(line, first);
	return check->finished < first->started;
}

static void close_pipeline(const struct pipeline *line)
{
	for (const struct stage *stage = line->stages; stage <= line->check; stage++) {
		double ms;

		device_wait(stage->device, stage->stream);
		for_each(event, stage->done, SLOTS)
			CU(cuEventDestroy_v2, *event);
		ms = stage->copy ? round_pass_ms(stage->copy) : 0;
		if (ms > 0 && !is_damaged(line))
			stage->copy->transfer->gbps =
				(double)(stage->finished * line->chunk_bytes) / ms / 1e6;
	}
}

/* Notes stop with the sending, so a chunk that never arrives runs into the parent's deadline. */
static void run_pipelines(struct pipeline *lines, size_t count, double seconds)
{
	double end = clock_seconds() + seconds, noted = 0;
	bool sending = true, busy;

	do {
		double now = clock_seconds();

		if (sending && now > noted + NOTE_SECONDS) {
			worker_note("moving data");
			noted = now;
		}
		busy = false;
		for_each(line, lines, count) {
			bool drained = !advance(line, sending);

			line->first->transfer->drained = line->last->transfer->drained = drained;
			busy |= !drained;
		}
		sending = now < end;
	} while (busy && !cu_last_error.code);
}

/* The plan puts a GPU's read from the host straight after its write. */
void soak_run(const struct batch *batch)
{
	static struct pipeline lines[STEP_FLOWS_MAX];
	size_t count = 0;

	for (struct copy *copy = batch->copies; copy < batch->copies + batch->count; copy++) {
		struct copy *first = copy;

		copy += !copy->target;
		open_pipeline(&lines[count++], first, copy);
	}
	run_pipelines(lines, count, batch->method->window_ms / 1e3);
	for_each(line, lines, count)
		close_pipeline(line);
	for_each(device, batch->devices, batch->device_count)
		nvml_read_counters((*device)->entry, (*device)->nvml);
}
