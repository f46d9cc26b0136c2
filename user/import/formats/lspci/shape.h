/* SPDX-License-Identifier: MIT */
/* Tells whether the last function of lspci's list is whole, by how the others look. */
#pragma once

#include "import/formats/lspci/listing.h"

#define SHAPE_MAX 128

/* The outline of what lspci printed for one function. */
struct shape {
	uint32_t model; /* a hash of its heading, less the address */
	enum port_type type;
	uint32_t capability_count;
	uint32_t ending; /* shape_ending() of its last line before any driver's */
	uint32_t dump_length;
	bool verbose;	 /* its text is all there, and not what a grep has kept */
	bool terminated; /* it names a driver or a module, which lspci does last */
	bool on_path;	 /* a GPU or a bridge */
};

/* The latest shapes of whole functions, each once. */
struct shapes {
	struct shape item[SHAPE_MAX];
	size_t count; /* of all that were ever added */
};

/* A hash of the words of @text that are the same in every function. */
uint32_t shape_ending(const char *text);

struct shape shape_of(const struct listing *listing, size_t dump_length);

void shapes_add(struct shapes *shapes, const struct shape *shape);

/* @before is the shape of the function before it, or zero. @blank: an empty line follows it. */
bool shape_is_half(const struct shapes *shapes, const struct shape *shape,
		   const struct shape *before, bool blank);
