/* SPDX-License-Identifier: MIT */
/* What the two halves of the system's reader share. */
#pragma once

#include "import/reader.h"

/* Words that tell a line. @read is given what follows them. */
struct marker {
	const char *text;
	int (*read)(struct import *import, const struct line *line, const char *rest);
};

/* system.c */
int marker_read(struct import *import, const struct marker *marker, const struct line *line,
		const char *rest);
int system_read_kernel(struct import *import, const struct line *line, const char *rest);
int system_read_cpu(struct import *import, const struct line *line, const char *rest);
bool system_looks_like_cmdline(const char *text);

/* log.c: returns TAKEN, 0 if @line is no message that is known, or a negative errno. */
int system_read_log(struct import *import, const struct line *line);
