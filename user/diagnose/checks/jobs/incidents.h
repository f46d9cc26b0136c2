/* SPDX-License-Identifier: MIT */
/* The failures of other programs, whose output names no pair. */
#pragma once

#include "diagnose/suspects.h"

static inline enum symptom symptom_of(enum outcome outcome)
{
	return outcome == OUTCOME_MAP_FAILED ? SYMPTOM_MAPPING : SYMPTOM_FAILURE;
}

/* Makes the finding @id of those that ended with @outcome; @what begins its summary. */
void incidents_report(struct diagnosis *diag, enum finding_id id, enum outcome outcome,
		      const char *what);
