/* SPDX-License-Identifier: MIT */
/* ACS that an input shows without the paths on which it lies. */
#pragma once

#include "import/reader.h"

/* After linking. A report saves only the functions on a path, so it needs these summed up. */
int stray_acs_sum(struct import *import);
