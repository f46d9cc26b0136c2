/* SPDX-License-Identifier: MIT */
/* The smallest safe change of ACS. */
#pragma once

#include "route/ports.h"

/* Sets diag->fix where ACS is in the way, or adds a finding that says why there is none. */
void fix_make(struct diagnosis *diag);

/* Says what diag->fix gains, from @after: the diagnosis of the machine with its edits made. */
void fix_tell_outcome(struct diagnosis *diag, const struct diagnosis *after);

/* Fills in the part of @fix that lasts: the kernel parameter for @ports and its spellings. */
void fix_add_parameter(struct diagnosis *diag, struct fix *fix, const struct ports *ports,
		       const char *iommu_option);
