/* SPDX-License-Identifier: MIT */
/* Visits each file in a path, through directories, compression and archives, all in memory. */
#pragma once

#include "base/pool.h"
#include "import/input/source.h"

#define NESTING_MAX 8 /* a .tar.gz is two deep */
#define MEMBER_MAX 100000

/* What the user named. */
struct input {
	const char *path; /* "-" is standard input */
	struct spool spool;
	bool is_spooled; /* it cannot be opened again, so @fd stays open */
	int fd;
};

struct file_walk {
	struct budget budget;
	struct pool *pool; /* for the files' names */
	size_t member_count, depth;
	/* @is_member: it was found in a directory or an archive. Returns 0 or a negative errno. */
	int (*visit)(void *data, struct source *source, bool is_member);
	void *data;
};

const char *input_name(const struct input *input);

void input_release(struct input *input);

int walk_input(struct file_walk *walk, struct input *input);
