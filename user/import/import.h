/* SPDX-License-Identifier: MIT */
/* Makes a snapshot of files: captures, pastes and saved reports. */
#pragma once

#include "model/snapshot.h"

/* Joins everything in the files into the empty @snap, and links it. "-" is standard input. */
int import_files(struct snapshot *snap, const char *const *paths, size_t count,
		 struct error *error);

/* The same for one file that must be a saved report. */
int import_report(struct snapshot *snap, const char *path, struct error *error);
