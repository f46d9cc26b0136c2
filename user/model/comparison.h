/* SPDX-License-Identifier: MIT */
/* How saved reports differ from each other. */
#pragma once

#include "model/diagnosis.h"

enum trend {
	TREND_WORSE,
	TREND_BETTER,
	TREND_CHANGED,
	TREND_UNKNOWN, /* only one side shows it, so it is no difference */
};

/* One way in which a node departs from another, however many devices or pairs share it. */
struct change {
	unsigned int kind; /* of the trait that changed; see compare/profile.h */
	bool of_devices;   /* its subjects are devices, and not pairs or findings */
	bool lost;	   /* only the earlier report has the trait */
	const char *what;  /* "acs", "link-width", … */
	enum trend trend;
	struct strings subjects; /* ids, "from > to" for pairs, or finding codes */
	const char *was, *now;	 /* of TREND_UNKNOWN: NULL on the side that does not show it */
	bool deciding;		 /* if it is unknown, the two nodes cannot be called alike */
	const char *text;	 /* all of the above in one line */
};

struct changes {
	struct change *item; /* causes before their effects */
	size_t count;
};

/* Nodes that are alike. */
struct group {
	struct strings files;
	const char *software; /* kernel and driver; NULL if not known or not the same on all */
	bool differs;	      /* false if it merely shows less or more than the others */
	size_t against;	      /* the earlier group that its changes are told from */
	struct changes changes;
};

struct failure {
	const char *file, *why;
};

/* A zeroed comparison is empty. */
struct comparison {
	struct pool pool;
	struct compared_node *nodes; /* private to analyze/ */
	size_t node_count;
	struct failure *failures;
	size_t failure_count;
	struct group *groups; /* largest first; among equals, in the order of the files */
	size_t group_count;
	const char *answer; /* one sentence */
	enum exit_status status;
};

extern const struct words trend_words;

void comparison_release(struct comparison *comparison);
