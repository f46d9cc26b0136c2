/* SPDX-License-Identifier: MIT */
/* The JSON report, which is also the saved format. */
#pragma once

#include <stdio.h>

#include "model/diagnosis.h"

int report_json(FILE *out, const struct diagnosis *diag);
