/* SPDX-License-Identifier: MIT */
/* Writing a file so that nothing is lost, whether it is new, old or a stream. */
#pragma once

#include <stdio.h>

#include "base/error.h"

struct content {
	int (*print)(FILE *out, const void *subject); /* returns 0 or a negative errno */
	const void *subject;
	bool for_all; /* a new file is readable by everyone, whatever the umask */
};

/* Both do nothing if @path is NULL. The first only finds out whether the second would work. */
int file_check(const char *path, struct error *error);
int file_write(const char *path, const struct content *content, struct error *error);

/* A new or a regular file is replaced whole. Anything else is a stream, and is only added to. */
bool file_is_replaced(const char *path);
