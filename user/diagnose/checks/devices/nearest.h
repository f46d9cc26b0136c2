/* SPDX-License-Identifier: MIT */
/* Which adapters and drives are meant for each GPU. */
#pragma once

#include "diagnose/finding.h"

/* Names each GPU's nearest devices of that kind, among the finding's devices and as evidence. */
void finding_nearest(struct diagnosis *diag, struct finding *finding, enum endpoint_kind kind);
