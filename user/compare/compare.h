/* SPDX-License-Identifier: MIT */
/* --compare: sorts saved reports into groups of like nodes. */
#pragma once

#include "model/comparison.h"

/* Keeps what it needs, so that @diag and its snapshot can be freed before the next is read. */
void compare_add(struct comparison *comparison, const char *file, const struct diagnosis *diag);
void compare_add_failure(struct comparison *comparison, const char *file, const char *why);

/* Fills in the groups, the answer and the status. */
void compare_finish(struct comparison *comparison);
