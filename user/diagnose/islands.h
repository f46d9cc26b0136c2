/* SPDX-License-Identifier: MIT */
/* The largest sets of GPUs that all reach each other. */
#pragma once

#include "model/diagnosis.h"

/* Needs the final verdicts: a broken pair joins no island. */
void islands_find(struct diagnosis *diag);
