/* SPDX-License-Identifier: MIT */
/* Metrics in Prometheus's text format, for node_exporter's textfile collector. */
#pragma once

#include <stdio.h>

#include "model/diagnosis.h"

int report_prometheus(FILE *out, const struct diagnosis *diag);
