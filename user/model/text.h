/* SPDX-License-Identifier: MIT */
/* Text from outside the program, made safe to keep and to show. */
#pragma once

#include "model/pool.h"

#define TEXT_MAX 2048 /* x86's limit on the kernel command line, the longest text kept */

/*
 * The only way for outside text into a snapshot: at most @length and TEXT_MAX bytes of it, up to
 * a NUL, as printable ASCII with '?' for every other byte. NULL stays NULL.
 */
const char *text_keep(struct pool *pool, const char *text, size_t length);

/* For messages and file names: replaces control characters with '?', and keeps other UTF-8. */
void text_defuse(char *text);
