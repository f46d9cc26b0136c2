/* SPDX-License-Identifier: MIT */
/*
 * The topology as SVG, from the host at the left to the GPUs at the right. A bridge's box is as
 * tall as all that hangs on it, so every link is a level line and no two cross.
 */
#pragma once

#include "report/topology.h"

#define LANES 24 /* pixels at the right edge of a bridge, kept free of text for routes */

struct box {
	int left, top, width, height;
};

struct drawing {
	struct topology topology;
	struct box *boxes; /* one for each node */
	int width, height;
};

struct drawing drawing_lay_out(struct sheet *sheet);

/* Writes the drawing with the route of @chosen, which may be NULL. */
void drawing_put(struct sheet *sheet, const struct drawing *drawing, const struct pair *chosen);

static inline int box_right(const struct box *box)
{
	return box->left + box->width;
}

static inline int box_middle(const struct box *box)
{
	return box->top + box->height / 2;
}
