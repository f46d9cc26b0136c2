/* SPDX-License-Identifier: MIT */
/* Folds a run's many measurements into a few rows of flows that are alike. */
#pragma once

#include "report/symbol.h"

/* The least and the most of some figures; zero if there are none. */
struct spread {
	double low, high;
};

enum figure_kind {
	FIGURES_APART,	  /* rates of a pair that had the machine to itself */
	FIGURES_TOGETHER, /* rates of flows that ran at once */
	FIGURES_LATENCY,
};

struct figures {
	const struct measurement *first; /* has the row's mode and pattern */
	enum connection connection;	 /* of all its pairs; not known if they differ */
	bool engines[2];		 /* by enum engine */
	size_t pairs;
	const struct endpoint *common; /* a GPU that all of its flows touch, or NULL */
	struct {
		struct spread gbps, expected;
		bool slow, lost;
	} op[2]; /* by enum op */
	struct spread latency;
	const struct expectation *limit; /* the tightest */
};

struct figure_list {
	struct figures *rows;
	size_t count;
	size_t flows, intact, lost; /* measurements: all, and by what their check found */
};

/*
 * The measurements that @tool made (NULL: gpupeer) of @only (NULL: of every flow), folded no
 * further than the sheet's medium needs. Slow and failed flows never share a row with sound ones.
 */
struct figure_list figures_fold(struct sheet *sheet, enum figure_kind kind, const char *tool,
				const struct pair *only);

/* A staged copy is timed one way, and again in a group with its opposite. */
static inline bool measurement_is_staged_both_ways(const struct measurement *measurement)
{
	return measurement->mode == MODE_STAGED && measurement->group;
}
