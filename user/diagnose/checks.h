/* SPDX-License-Identifier: MIT */
/* The checks. Each looks for one cause, and is named in that finding's row of the catalogue. */
#pragma once

#include "diagnose/finding.h"

#define FINDING(id, check, ...) void check(struct diagnosis *diag);
#include "model/catalogue.def"
#undef FINDING

/* Adds to @finding each GPU of @set whose BAR1 is smaller than its memory, with both sizes. */
void finding_bar1_sizes(struct diagnosis *diag, struct finding *finding, struct pair_set set);

/* Records what was not checked, and why. */
void check_gaps(struct diagnosis *diag);

/* The part of check_rdma() that is of other programs' transfers. */
void check_rdma_incidents(struct diagnosis *diag);

/* The part of check_gaps() that is of the loopbacks. */
void gaps_in_loopbacks(struct diagnosis *diag);

/* Runs them all. */
void checks_run(struct diagnosis *diag);
