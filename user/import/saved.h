/* SPDX-License-Identifier: MIT */
/* The tool's own saved report. */
#pragma once

#include "model/snapshot.h"

/* Fills the empty @snap from a report's snapshot and measurements, and links it. */
int saved_read(struct snapshot *snap, const char *text, size_t length, struct error *error);
