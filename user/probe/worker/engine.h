/* SPDX-License-Identifier: MIT */
/* The one engine for every flow: to a GPU or the host, by copy engine or kernel, alone or not. */
#pragma once

#include "probe/worker/buffer.h"

#define ROUNDS_MOST 7
#define ROUND_SHIFT (4 * KIB) /* a source is this much longer than its destination */

/* A transfer with its stream and buffers. */
struct copy {
	struct transfer *transfer;
	struct device *actor, *target; /* a NULL target is the host */
	const struct timed_stream *timed;
	struct buffer source, destination;
	cu_pointer spare;    /* where the tail lands, so that it cannot mend the destination */
	uint64_t seed;	     /* of the source */
	size_t shift;	     /* where in the source this round's data begins */
	size_t bytes;	     /* of each pass in this round */
	unsigned int passes; /* over its buffer, between its events */
	unsigned int tail;   /* untimed passes after those, to keep the load on for slower copies */
	double pass_ms;	     /* as last timed */
	double samples[ROUNDS_MOST]; /* each timed round's pass_ms, in rising order */
};

/* The copies of one step, which are released together. */
struct batch {
	const struct method *method;
	struct copy *copies;
	size_t count;
	struct device *devices[GPU_MAX]; /* at either end of any copy */
	size_t device_count;
};

/* Maps, moves, checks and times the mailbox's transfers. */
void engine_run(struct mailbox *mailbox);

/*
 * round.c. In a round, all work is queued behind gates and then let go at once, so the flows
 * start together and the speed of the CPU is no part of the time.
 */
void round_hold(const struct batch *batch);

/* Puts @stream, which is @device's, behind this round's gate too. */
void round_hold_stream(const struct device *device, cu_stream stream);

/*
 * Queues each copy's passes, over the first @size bytes of its buffer or, if that is 0, all. They
 * carry other data than the round before, and nothing else carries that data there.
 */
void round_queue(const struct batch *batch, size_t size);
void round_release(const struct batch *batch);

/* Waits for all of it. */
void round_finish(const struct batch *batch);

/* Whether a gate of the last round opened by itself, before all the work was queued. */
bool round_gate_timed_out(const struct batch *batch);

/* Has each destination's owner check what the round left there. False if any data is wrong. */
bool round_check(const struct batch *batch);

/* The time between a copy's events, over its passes. */
double round_pass_ms(const struct copy *copy);

/* latency.c */
void latency_measure(const struct batch *batch);

/* modes/flag.c and modes/soak.c */
void flag_run(const struct batch *batch);
void soak_run(const struct batch *batch);
