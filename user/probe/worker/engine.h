/* SPDX-License-Identifier: MIT */
/* The one engine for every flow: to a GPU or the host, by copy engine or kernel, alone or not. */
#pragma once

#include "probe/worker/buffer.h"

#define TIMED_ROUNDS 5
#define ROUND_SHIFT (4 * KIB) /* a source is this much longer than its destination */

/* A leg with the means to run it. */
struct lane {
	struct leg *leg;
	struct device *actor, *target; /* a NULL target is the host */
	const struct track *track;
	struct buffer source, destination;
	cu_pointer spare;    /* where the tail lands, so that it cannot mend the destination */
	uint64_t seed;	     /* of the source */
	size_t shift;	     /* where in the source this round's data begins */
	size_t bytes;	     /* of each pass in this round */
	unsigned int passes; /* over its buffer, between its events */
	unsigned int tail;   /* untimed passes after those, to keep the load on for slower lanes */
	double pass_ms;	     /* as last timed */
	double samples[TIMED_ROUNDS];
};

struct lanes {
	const struct method *method;
	struct lane *lane;
	size_t count;
	struct device *devices[GPU_MAX]; /* at either end of any lane */
	size_t device_count;
};

/* Maps, moves, checks and times the mailbox's legs. */
void engine_run(struct mailbox *mailbox);

/*
 * round.c. In a round, all work is queued behind gates and then let go at once, so the flows
 * start together and the speed of the CPU is no part of the time.
 */
void round_hold(const struct lanes *lanes);

/*
 * Queues each lane's passes, over the first @size bytes of its buffer or, if that is 0, all. They
 * carry other data than the round before, and nothing else carries that data there.
 */
void round_queue(const struct lanes *lanes, size_t size);
void round_release(const struct lanes *lanes);

/* Waits for all of it. */
void round_finish(const struct lanes *lanes);

/* Has each destination's owner check what the round left there. False if any data is wrong. */
bool round_check(const struct lanes *lanes);

/* The time between a lane's events, over its passes. */
double round_pass_ms(const struct lane *lane);

/* latency.c */
void latency_measure(const struct lanes *lanes);
