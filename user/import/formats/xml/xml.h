/* SPDX-License-Identifier: MIT */
/* Walks the elements of an XML document, with expat. */
#pragma once

#include "import/reader.h"

#define XML_DEPTH_MAX 64

struct xml {
	struct import *import;
	/*
	 * Each returns 0 or a negative errno. @end may be NULL; @text is the start of the
	 * element's.
	 */
	int (*start)(struct xml *xml, const char *element);
	int (*end)(struct xml *xml, const char *element, const char *text);
	void *data;
	/*
	 * The reader sets this once it is sure. Until then damage is no error, since other XML has
	 * roots of the same names.
	 */
	bool is_ours;

	unsigned int depth; /* of the current element; the root's is 0 */
	struct place place;
	const char **attributes;
};

/* A document that is cut short is read as far as it goes, and the snapshot is marked. */
int xml_read(struct xml *xml, const struct document *document);

/* Of the element that is starting; NULL if it has none of that name. */
const char *xml_attribute(const struct xml *xml, const char *name);

/* Fails if an earlier document gave @known another @name, which may be NULL. */
int xml_name_host(struct xml *xml, struct named_host *known, const char *name);
