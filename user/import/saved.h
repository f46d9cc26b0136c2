/* SPDX-License-Identifier: MIT */
/* The tool's own saved report. */
#pragma once

#include "import/reader.h"

/*
 * Fills the empty @snap from a report's snapshot and measurements, and links it. A message begins
 * with @start, where the report does, or with the later line that is at fault.
 */
int saved_read(struct snapshot *snap, const char *text, size_t length, struct place start,
	       struct error *error);

/* Joins every report that was read with the other inputs. */
int reports_join(struct import *import);
