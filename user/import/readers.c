// SPDX-License-Identifier: MIT
#include "import/reader_rows.h"
#include "import/readers.h"

#define DECLARE(name) extern const struct reader name##_reader;
#define ROW(name) { #name, &name##_reader },

READER_ROWS(DECLARE)

const struct reader_row import_readers[] = { READER_ROWS(ROW){} };

const struct reader_row *readers_find(const char *name)
{
	for (const struct reader_row *row = import_readers; row->name; row++)
		if (streq(row->name, name))
			return row;
	return NULL;
}
