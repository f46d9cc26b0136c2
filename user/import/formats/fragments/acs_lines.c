// SPDX-License-Identifier: MIT
/* `lspci -vvv | grep ACSCtl`: its lines are counted, since nothing may show where they belong. */
#include "import/reader.h"

static int acs_line(struct import *import, void *state, const struct line *line)
{
	struct system *system = &import->snap->system;
	const char *flags = scan_until(line->text, "ACSCtl: SrcValid");

	if (!scan_until(flags, "ReqRedir") || !*scan_until(flags, "ReqRedir"))
		return 0;
	system->stray_acs++;
	system->stray_redirects += strstr(flags, "ReqRedir+") || strstr(flags, "CmpltRedir+");
	return taken(import_claim(import, line->place));
}

const struct reader acs_lines_reader = { .line = acs_line };
