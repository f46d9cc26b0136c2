/* SPDX-License-Identifier: MIT */
/* Adds up the slices of a soak, as intervals and as a figure for each flow. */
#pragma once

#include "model/snapshot.h"
#include "probe/mailbox.h"

struct soak_log {
	struct snapshot *snap;
	struct pool *pool;
	size_t interval_count, cycles; /* in each interval, every part runs @cycles times */
	double slice_ms;	       /* for which a part runs each time */
	size_t part_count, interval;   /* @interval is the one that is running */
	double began, interval_began;
	uint32_t link_errors; /* as last counted */
	struct soaked_flow *flows;
	size_t flow_count;
};

/* @part_count steps take turns, where the flows cannot all run at once. */
struct soak_log soak_begin(struct snapshot *snap, struct pool *pool, const struct mailbox *mailbox,
			   size_t part_count);

/* Takes in the slice that the worker has just run, and shows how far the soak has come. */
void soak_add_slice(struct soak_log *log, const struct step *step, const struct mailbox *mailbox);

void soak_next_interval(struct soak_log *log);

/* Stores the measurements, of however much has run. */
void soak_end(const struct soak_log *log);
