/* SPDX-License-Identifier: MIT */
/* Folds a run's many measurements into a few rows of flows that are alike. */
#pragma once

#include "report/sheet.h"

/* The least and the most of some figures; zero if there are none. */
struct spread {
	double low, high;
};

struct figures {
	const struct measurement *first; /* has the row's mode and pattern */
	int way;			 /* an enum way, or WAY_COUNT for flows with the host */
	bool engines[2];		 /* by enum engine */
	size_t pairs;
	const struct gpu *common; /* a GPU that all of its flows touch, or NULL */
	struct {
		struct spread gbps, expected;
		bool slow, lost;
	} op[2]; /* by enum op */
	struct spread latency;
	const struct expectation *limit; /* has the link and the sharers of all its flows */
};

struct figure_list {
	struct figures *rows;
	size_t count;
	size_t measured, intact, lost; /* measurements: all with a rate or a check, then by check */
};

/*
 * The measurements that @tool made (NULL: gpupeer) of @only (NULL: of every flow), folded no
 * further than the sheet's medium needs. Slow and failed flows never share a row with sound ones.
 */
struct figure_list figures_fold(struct sheet *sheet, const char *tool, const struct pair *only);
