// SPDX-License-Identifier: MIT
/* `nvidia-smi -q | grep -A4 BAR1`: one size for each GPU in turn, with nothing to name them. */
#include <errno.h>

#include "import/join/roster.h"

struct sizes {
	struct roster *roster;
	bool is_due; /* the heading has come */
};

static int sizes_line(struct import *import, void *state, const struct line *line)
{
	struct sizes *sizes = state;
	bool was_due = sizes->is_due;
	struct member *member;
	uint32_t mebibytes = 0;

	sizes->is_due = streq(line->text, "BAR1 Memory Usage");
	if (!was_due ||
	    !scan_text(scan_uint(scan_text(line->text, "Total : "), &mebibytes), " MiB"))
		return 0;
	if (!roster_incidental(import, &sizes->roster, NUMBERING_SMI, line->place))
		return -E2BIG;
	member = roster_member(import, sizes->roster, sizes->roster->count, line->place);
	if (!member)
		return -E2BIG;
	member->bar1_bytes = (uint64_t)mebibytes << 20;
	return TAKEN;
}

const struct reader bar1_sizes_reader = { sizeof(struct sizes), sizes_line };
