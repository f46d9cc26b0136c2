/* SPDX-License-Identifier: MIT */
/* The tool's own saved report. */
#pragma once

#include "import/reader.h"

/* Joins every report that was read with the other inputs. */
int reports_join(struct import *import);
