// SPDX-License-Identifier: MIT
#include "diagnose/checks.h"

void no_check(struct diagnosis *diag)
{
}

void checks_run(struct diagnosis *diag)
{
#define FINDING(id, check, ...) check(diag);
#include "model/catalogue.def"
#undef FINDING
	check_gaps(diag);
}
