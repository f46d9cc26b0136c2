/* SPDX-License-Identifier: MIT */
/* Looks for the traces that a cut leaves, once every input has had the chance to fill the gap. */
#pragma once

#include "import/reader.h"

/* One unbroken stretch of lspci's list, or one tree. */
struct extent {
	struct place place;
	struct address first, last;
	size_t count; /* of functions */
	bool is_tree;
	bool has_registers;
	bool lacks_start, lacks_end;
};

void cuts_add(struct import *import, const struct extent *extent);

/* Sets system.cut in the linked snapshot. Fails if a list that is cut overlaps another. */
int cuts_find(struct import *import);
