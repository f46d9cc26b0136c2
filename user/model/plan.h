/* SPDX-License-Identifier: MIT */
/* The transfers to run, in order, and the reason for each one that is not to be run. */
#pragma once

#include "base/pool.h"
#include "model/measurement.h"

#define KIB ((size_t)1 << 10)
#define MIB ((size_t)1 << 20)

/* CUDA gives a GPU at most 32 hardware queues, and one is kept for checks and latency. */
#define STEP_FLOWS_PER_GPU 31
#define STEP_FLOWS_MAX 1024

/* How a step moves its data. */
struct method {
	enum mode mode;
	enum handle handle; /* of MODE_IPC */
	size_t bytes;	    /* each flow's buffer; less on a GPU that is short of memory */
	double window_ms;   /* the length of each timed round; 0 if the data is only checked */
	bool latency;
};

/* Flows that are released together. */
struct step {
	struct method method;
	struct flow *flows;
	size_t flow_count;
	const char *pattern; /* of MODE_TOGETHER and MODE_SOAK */
	bool concludes;	     /* its pair has passed once this step has */
};

struct omission {
	const struct endpoint *from, *to;
	const char *reason; /* follows "not tested, because" */
	bool unasked;	    /* by --gpus or --flows */
};

/* An adapter that is to read and write a GPU's memory. */
struct loopback_step {
	const struct endpoint *adapter, *gpu;
	const char *obstacle; /* follows "not tested, because"; NULL if it is to run */
	bool unasked;
};

struct plan {
	struct pool pool;
	struct step *steps;
	size_t step_count;
	size_t soak_count; /* the last steps are the parts of a soak, which take turns */
	struct loopback_step *loopbacks;
	size_t loopback_count;
	struct omission *omissions;
	size_t omission_count;
	const char *left_out; /* what cannot run all at once, and why; NULL if all can */
};

static inline bool plan_has_loopbacks(const struct plan *plan)
{
	for_each(step, plan->loopbacks, plan->loopback_count)
		if (!step->obstacle)
			return true;
	return false;
}
