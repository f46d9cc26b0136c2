/* SPDX-License-Identifier: MIT */
/* Every reader, as meson.build lists them. No reader includes this. */
#pragma once

#include "import/reader.h"

struct reader_row {
	const char *name;
	const struct reader *reader;
};

/* In the order in which they are offered a line. A row of zeroes ends it. */
extern const struct reader_row import_readers[];

/* NULL if there is none of that name. */
const struct reader_row *readers_find(const char *name);
