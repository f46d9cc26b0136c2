/* SPDX-License-Identifier: MIT */
/*
 * pdsh, clush and srun put a name and a colon before each line, and so do many lines of their own
 * accord. A label is believed only in a run of lines that bears it out, so such lines are held
 * back until the run is long enough to tell. dshbak and clush -b put a heading above them instead.
 */
#pragma once

#include "base/pool.h"
#include "import/input/prefix.h"

#define LABEL_SIZE 256
#define HELD_MAX 256

enum label_source {
	LABEL_CERTAIN, /* or there is none */
	LABEL_GUESSED,
	LABEL_HEADING, /* of the lines that follow; it comes with no line */
};

struct labels {
	/* Takes each line, in order, less its prefixes. Returns a negative errno to stop. */
	int (*take)(void *data, struct line *line, const struct prefix *prefix,
		    enum label_source source);
	void *data;

	struct pool pool;
	void *believed; /* a tsearch() tree of names */
	size_t believed_count;
	bool announced;		    /* the line before the run was such a program's command */
	bool after_others;	    /* the run does not begin the file */
	unsigned int heading_lines; /* of the three that a heading has */
	char heading[LABEL_SIZE];
	struct held {
		struct line line;
		struct prefix prefix;
		const char *label;
		char *copy;
	} * held;
	size_t held_count;
};

int labels_line(struct labels *labels, struct line *line);

/* Passes on what is still held at the end of the file. */
int labels_end(struct labels *labels);

void labels_release(struct labels *labels);
