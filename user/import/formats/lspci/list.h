/* SPDX-License-Identifier: MIT */
/* Follows where one of lspci's lists begins and ends, and whether a cut shows at either end. */
#pragma once

#include "import/formats/lspci/shape.h"
#include "import/join/cuts.h"

struct list {
	struct extent extent;
	struct shapes shapes; /* of this list, and of those before it in the file */
	struct shape before;

	/* Of the function that is being read. */
	unsigned int last_line;
	bool double_spaced; /* so a blank line after it says nothing */
	bool broke_off;	    /* the file ends in the first words of a row or a heading */

	/* Lines of registers that came while no function was being read. */
	struct orphans {
		uint32_t seen; /* a bit for each kind */
		bool indented;
		bool repeat; /* as in what grep prints */
	} orphans;
};

/* Finds a heading that a code fence's language, a prompt or a sentence runs into. */
const char *list_find_heading(const char *text, struct address *address);

/* A line outside any function; @is_row if it is a row of a hex dump. */
void list_stray_line(struct list *list, const struct line *line, bool is_row);

/* A function's heading, and each further line that is its own. */
void list_heading(struct list *list, const struct line *line);
void list_own_line(struct list *list, struct listing *listing, const struct line *line);

/* Adds a function. Unless another @follows, it may be the last; @next_line is not blank. */
void list_add(struct list *list, const struct listing *listing, size_t dump_length, bool follows,
	      unsigned int next_line);

void list_end(struct list *list, struct import *import);
