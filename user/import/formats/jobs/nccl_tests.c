// SPDX-License-Identifier: MIT
/* nccl-tests: its list of ranks, its table, and the line with which it gives up. */
#include <errno.h>
#include <stdlib.h>
#include <sys/param.h>

#include "import/formats/jobs/failure.h"
#include "import/join/roster.h"

#define TOOL "nccl-tests"
#define LARGE_BYTES (64 << 20) /* smaller messages measure latency more than links */

struct tests {
	struct roster *roster;
	uint32_t first_host; /* a hash of its name */
	bool checks;	     /* the data */
	bool in_table;
	bool has_statistics; /* more columns follow each result */
	double size;	     /* of the messages in the last row that began */
};

/* "[0000:17:00]", or in older versions "[0x17]", which may stand for a bus of any domain. */
static const char *scan_location(const char *text, struct address *address)
{
	uint32_t domain = 0, bus = 0, device = 0;
	const char *rest = scan_hex(scan_text(text, "0x"), 2, 2, &bus);

	if (!rest)
		rest = scan_hex(scan_text(scan_hex(scan_text(scan_hex(text, 4, 8, &domain), ":"), 2,
						   2, &bus),
					  ":"),
				2, 2, &device);
	*address = (struct address){ domain, bus, device & 0x1f };
	return scan_text(rest, "] ");
}

static bool has_address(const struct roster *roster, struct address address)
{
	for_each(member, roster->members, roster->count)
		if (member->has_address && address_key(member->address) == address_key(address))
			return true;
	return false;
}

/* "Rank 0 Group 0 Pid 65704 on host1 device 0 [0000:17:00] NVIDIA A100 80GB PCIe" */
static int read_rank(struct import *import, struct tests *tests, const struct line *line,
		     const char *text)
{
	_cleanup_(pool_release) struct pool pool = {};
	const char *host = scan_until(text, " on "), *name;
	struct job *job = &import->snap->system.job;
	struct address address;
	uint32_t rank = 0, hash;

	name = scan_location(scan_until(scan_until(host, " device "), "["), &address);
	if (!scan_uint(text, &rank) || !name || line->cut)
		return 0;
	hash = text_hash(pool_printf(&pool, "%.*s", (int)strcspn(host, " "), host));
	if (!rank) {
		job->mixed_runs |= tests->roster != NULL;
		*tests = (struct tests){ .first_host = hash, .checks = tests->checks };
	}
	job->ranks = MAX(job->ranks, rank + 1);
	if (job->multi_node != TRI_YES)
		job->multi_node = tri_of(hash != tests->first_host);
	if (!roster_incidental(import, &tests->roster, NUMBERING_CUDA, line->place))
		return -E2BIG;
	/* The GPUs of several hosts make no machine. */
	if (job->multi_node == TRI_YES) {
		tests->roster->count = 0;
		return taken(import_claim(import, line->place));
	}
	return taken(roster_identify(
		import, tests->roster, tests->roster->count, name, strlen(name),
		has_address(tests->roster, address) ? NULL : &address, line->place));
}

static int note_wrong_data(struct import *import, struct place place)
{
	import->snap->system.job.intact = TRI_NO;
	return taken(import_incident(
		import, (struct incident){ TOOL, OUTCOME_LOST, "a collective gave wrong values" },
		place));
}

/* "algbw busbw wrong". Old versions give the largest error, such as 2e-07, in place of a count. */
static const char *scan_result(const char *text, double *bus_gbps, uint32_t *wrong)
{
	double unused;
	const char *last =
		scan_text(scan_figure(scan_text(scan_figure(text, &unused), " "), bus_gbps), " ");

	if (!last || scan_figure(last, &unused))
		return NULL;
	if (!at_word_end(scan_uint(last, wrong)))
		*wrong = 0;
	return last;
}

/* "size count type …", and then two results. NCCL's own lines may push those onto later lines. */
static int read_row(struct import *import, struct tests *tests, const struct line *line)
{
	const char *text = line->text, *type = scan_word(scan_word(text));
	struct job *job = &import->snap->system.job;
	int status = 0;

	if (type && *type >= 'a' && *type <= 'z')
		tests->size = strtod(text, NULL);
	for (; text && *text && !line->cut; text = scan_word(text)) {
		uint32_t wrong = 0;
		double gbps = 0;

		if (!scan_result(text, &gbps, &wrong))
			continue;
		if (wrong)
			return note_wrong_data(import, line->place);
		if (tests->size >= LARGE_BYTES)
			job->bus_gbps = MAX(job->bus_gbps, gbps);
		status = taken(import_claim(import, line->place));
		if (tests->has_statistics)
			break;
	}
	return strstr(line->text, "NCCL WARN") ? 0 : status;
}

static int read_verdict(struct import *import, const struct tests *tests, const struct line *line,
			const char *text)
{
	struct job *job = &import->snap->system.job;

	if (strstr(text, "FAILED"))
		return note_wrong_data(import, line->place);
	if (streq(text, "0 OK") && tests->checks && !job->intact)
		job->intact = TRI_YES;
	job->ranks = MAX(job->ranks, 1);
	return taken(import_claim(import, line->place));
}

/* An NCCL failure is told better by NCCL's own warning, where the log has one. */
static int read_failure(struct import *import, const struct line *line)
{
	const char *text = scan_until(line->text, ": Test ");

	if (scan_text(text, "CUDA failure "))
		return failure_of_cuda(import, TOOL, text, line->place);
	if (scan_text(text, "timeout ("))
		return taken(
			import_incident(import,
					(struct incident){ TOOL, OUTCOME_HUNG,
							   "a collective passed its time limit" },
					line->place));
	if (!scan_text(text, "NCCL failure "))
		return 0;
	return taken(
		import_incident(import,
				(struct incident){ TOOL, OUTCOME_FAILED, "a call of NCCL failed",
						   INCIDENT_UNEXPLAINED },
				line->place));
}

static int tests_line(struct import *import, void *state, const struct line *line)
{
	const char *comment = scan_text(line->text, "# "), *rest;
	struct tests *tests = state;

	if (!comment)
		comment = line->text;
	if ((rest = scan_text(comment, "Rank ")))
		return read_rank(import, tests, line, rest);
	if ((rest = scan_text(comment, "Out of bounds values : ")))
		return read_verdict(import, tests, line, rest);
	if (scan_text(comment, "nThread ")) {
		tests->checks =
			strstr(comment, "validation: ") && !strstr(comment, "validation: 0");
		return TAKEN;
	}
	if (scan_text(comment, "size count type ") || scan_text(comment, "(B) (elements) "))
		tests->in_table = true;
	tests->has_statistics |= scan_text(comment, "size count type ") && strstr(comment, "i_min");
	if (tests->in_table && *line->text >= '0' && *line->text <= '9')
		return read_row(import, tests, line);
	return read_failure(import, line);
}

const struct reader nccl_tests_reader = { sizeof(struct tests), tests_line };
