/* SPDX-License-Identifier: MIT */
/* --from: the snapshot to diagnose. Of several hosts, it is the one with the most wrong. */
#pragma once

#include "cli/options.h"
#include "model/snapshot.h"

/* Fills the empty @snap. @good is the report of --expect, or NULL. */
int files_read(const struct options *options, struct snapshot *good, struct snapshot *snap,
	       struct error *error);
