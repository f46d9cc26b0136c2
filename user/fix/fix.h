/* SPDX-License-Identifier: MIT */
/*
 * The smallest safe change: of ACS, and of the IOMMU's mode or ATS where ACS alone gains nothing.
 */
#pragma once

#include "base/error.h"
#include "model/diagnosis.h"

/* Sets diag->fix where there is one. Where ACS must stay in the way, a finding says why. */
void fix_make(struct diagnosis *diag);

/* Says what diag->fix gains, from @after: the diagnosis of the machine with its edits made. */
void fix_tell_outcome(struct diagnosis *diag, const struct diagnosis *after);

/* The fix as a POSIX shell script; or NULL, with the reason in @why_not. */
const char *fix_script(struct diagnosis *diag, enum fix_form form, struct error *why_not);
