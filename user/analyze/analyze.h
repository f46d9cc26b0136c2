/* SPDX-License-Identifier: MIT */
/* From facts to a diagnosis. Every stage is a pure function of the snapshot. */
#pragma once

#include "model/diagnosis.h"

/* Fills the zeroed @diag from the linked @snap. Regressions from its baseline are problems. */
void analyze(struct diagnosis *diag, const struct snapshot *snap);
