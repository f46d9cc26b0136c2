/* SPDX-License-Identifier: MIT */
/* The parent's side of a loopback: the order, and its result in the snapshot. */
#pragma once

#include "probe/supervisor.h"

/* Gives the step its record, which says that it has not run, and why if @reason is not NULL. */
void loopback_record_untested(struct snapshot *snap, const struct loopback_step *step,
			      const char *reason);

/* Whether the step's adapter has hung with another GPU. */
bool loopback_adapter_hung(const struct snapshot *snap, const struct loopback_step *step);

void loopback_post(struct mailbox *mailbox, const struct loopback_step *step);

/* Returns true if the worker died while it was using the GPU. */
bool loopback_record(struct snapshot *snap, const struct loopback_step *step,
		     const struct probe *probe, enum reply reply);
