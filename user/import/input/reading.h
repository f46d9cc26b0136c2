/* SPDX-License-Identifier: MIT */
/*
 * Reads one file: cuts it into lines, and sends each to the readers of the machine that wrote it.
 */
#pragma once

#include "import/input/hosts.h"
#include "import/input/source.h"
#include "import/readers.h"

#define FACTS_MAX_MIB 256

/* One pass over all the inputs. */
struct reading {
	const struct reader_row *readers;
	struct hosts *hosts;
	struct error *error;
	size_t line_count, weight;
	char *buffer;
	size_t buffer_size;
};

/*
 * Returns 1 if anything in the file was understood, 0 if nothing was, or a negative errno. That is
 * -ERESTART, with no message, if the reading must start over.
 */
int reading_file(struct reading *reading, struct source *source);

/* The reader that takes a file of this name whole, or NULL. */
const struct reader_row *reading_whole(const struct reading *reading, const char *name);

void reading_release(struct reading *reading);
