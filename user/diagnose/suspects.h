/* SPDX-License-Identifier: MIT */
/* What may lie behind a transfer that failed or was slow. */
#pragma once

#include "diagnose/finding.h"

enum symptom {
	SYMPTOM_FAILURE = 1,
	SYMPTOM_SLOWNESS = 2
};

/* Ranks the suspects for @set in the finding, and takes its action from the first. */
void suspects_rank(struct diagnosis *diag, struct finding *finding, struct pair_set set,
		   enum symptom symptom);

/* Whether a register or the IOMMU's mode accounts for the pair being slow. */
bool suspects_explain_slowness(const struct diagnosis *diag, const struct pair *pair);
