/* SPDX-License-Identifier: MIT */
/* --assume: the machine as it would be after a change. */
#pragma once

#include "model/diagnosis.h"

/* Makes the changes to @snap, and drops what they outdate. Fails where they cannot be made. */
int forecast_make(struct snapshot *snap, struct assumptions assumed, struct error *error);

/* Records what a forecast takes on trust. */
void forecast_note_gaps(struct diagnosis *diag);
