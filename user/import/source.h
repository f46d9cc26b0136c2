/* SPDX-License-Identifier: MIT */
/* The bytes of one input file. */
#pragma once

#include "base/error.h"

#define INPUT_MAX_MIB 256

struct source {
	const char *name; /* for messages */
	char *text;	  /* with one spare byte at its end */
	size_t length;
};

/* Reads @path, unpacked if it is gzipped. Its length is added to @total, which has a limit. */
int source_load(struct source *source, const char *path, size_t *total, struct error *error);
void source_release(struct source *source);
