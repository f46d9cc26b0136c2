/* SPDX-License-Identifier: MIT */
/* The prefixes that can be told by their form alone: time stamps, and those of a few programs. */
#pragma once

#include "import/line.h"

enum label_kind {
	LABEL_HOST, /* a host, or a pod */
	LABEL_TASK, /* a process of a job, on a host that the label does not name */
};

struct prefix {
	const char *label; /* in the line, and not ended by a NUL; NULL if there is none */
	size_t label_length;
	enum label_kind kind;
	bool has_rank;	  /* a launcher has marked the line as one rank's */
	bool is_journal;  /* a log names the host, perhaps by what it was called in another boot */
	bool from_kernel; /* so a word and a colon after it is a driver's tag */
};

/* Takes them off the start of @line. */
void prefix_strip(struct line *line, struct prefix *prefix);

/* How many characters at @text could be in a host's name. */
size_t prefix_host_length(const char *text);

/* Whether two names are the same up to their first digit, as node1 and node2 are. */
static inline bool prefix_are_siblings(const char *a, const char *b)
{
	size_t stem = strcspn(a, "0123456789");

	return stem == strcspn(b, "0123456789") && strncmp(a, b, stem) == 0;
}
