// SPDX-License-Identifier: MIT
/* nvidia-smi nvlink --status and --remotelinkinfo. */
#include <errno.h>

#include "import/join/roster.h"

struct nvlink {
	struct roster *roster;
	uint32_t number; /* of the GPU whose links follow */
};

/* "GPU 0: NVIDIA RTX A6000 (UUID: GPU-…)", which is also all that nvidia-smi -L prints. */
static int read_heading(struct import *import, struct nvlink *state, const struct line *line,
			uint32_t number, const char *name)
{
	if (!state->roster || number <= state->number) {
		state->roster = roster_new(import, NUMBERING_SMI, line->place);
		if (!state->roster)
			return -E2BIG;
		state->roster->partial = true;
	}
	state->number = number;
	return roster_identify(import, state->roster, number, name, strstr(name, " (UUID") - name,
			       NULL, line->place);
}

static int read_link(struct import *import, struct nvlink *state, const struct line *line,
		     const char *text)
{
	struct roster *roster = state->roster;
	struct member *member = roster_member(import, roster, state->number, line->place);
	const char *far_end = scan_text(text, "Remote Device ");
	struct address address;
	uint32_t speed;

	if (!member)
		return -E2BIG;
	/* The driver has no address for a switch that fabric manager owns. */
	if (scan_text(far_end, "FFFFFFFF:FF:FF"))
		member->nvswitch = TRI_YES;
	else if (scan_address(far_end, &address))
		*pool_push(&import->pool, roster->remotes, roster->remote_count) =
			(struct remote){ state->number, address };
	else if (scan_uint(text, &speed) && strstr(text, " GB/s"))
		member->nvlinks = opt_of(member->nvlinks.value + (speed > 0));
	else if (scan_text(text, "<inactive>"))
		member->nvlinks.known = true;
	return 0;
}

static int nvlink_line(struct import *import, void *data, const struct line *line)
{
	struct nvlink *state = data;
	uint32_t number = 0;
	const char *rest = scan_text(scan_uint(scan_text(line->text, "GPU "), &number), ": ");

	if (scan_until(rest, " (UUID"))
		return taken(read_heading(import, state, line, number, rest));
	if (!state->roster)
		return 0;
	rest = scan_text(scan_uint(scan_text(line->text, "Link "), &number), ": ");
	if (rest)
		return taken(read_link(import, state, line, rest));
	if (scan_until(scan_text(line->text, "NVML: "), "all links are inActive"))
		return taken(read_link(import, state, line, "<inactive>"));
	return 0;
}

const struct reader smi_nvlink_reader = { sizeof(struct nvlink), nvlink_line };
