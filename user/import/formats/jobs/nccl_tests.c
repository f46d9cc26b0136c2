// SPDX-License-Identifier: MIT
/* nccl-tests: its list of ranks, its table, and the line with which it gives up. */
#include <errno.h>
#include <stdlib.h>
#include <sys/param.h>

#include "import/formats/jobs/failure.h"
#include "import/join/roster.h"

#define TOOL "nccl-tests"
#define LARGE_BYTES (64 << 20) /* smaller messages measure latency more than links */

/* One run of a test. */
struct tests {
	struct roster *roster;
	uint32_t first_host; /* a hash of its name */
	struct place start;  /* of its list of ranks; line 0 before that, and once it has ended */
	size_t earlier_incidents;
	bool checks; /* the data */
	bool in_table, has_results;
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

static size_t count_incidents(const struct job *job)
{
	size_t count = 0;

	while (count < INCIDENT_MAX && job->incidents[count].tool)
		count++;
	return count;
}

/* A run with no verdict and no failure is what the owner of a test that hangs has to post. */
static int tests_end(struct import *import, void *state)
{
	struct incident incident = { TOOL, OUTCOME_UNTESTED,
				     "its output has no result, so it hung or was cut short",
				     INCIDENT_STOPPED };
	const struct tests *tests = state;

	if (tests->has_results)
		incident = (struct incident){ TOOL, OUTCOME_UNTESTED,
					      "its table stops before the verdict" };
	return tests->start.line ? import_incident(import, incident, tests->start) : 0;
}

/*
 * "Rank 0 Group 0 Pid 65704 on host1 device 0 [0000:17:00] NVIDIA A100 80GB PCIe". The tests that
 * came with NCCL 1 name no host.
 */
static int read_rank(struct import *import, struct tests *tests, const struct line *line,
		     const char *text)
{
	_cleanup_(pool_release) struct pool pool = {};
	const char *host = scan_until(text, " on "), *name;
	struct job *job = &import->snap->system.job;
	struct address address;
	uint32_t rank = 0, hash;

	name = scan_location(scan_until(scan_until(text, " device "), "["), &address);
	if (!host)
		host = "";
	if (!scan_uint(text, &rank) || !name || line->cut)
		return 0;
	hash = text_hash(pool_printf(&pool, "%.*s", (int)strcspn(host, " "), host));
	if (!rank || !tests->roster) {
		int status = tests_end(import, tests);

		if (status < 0)
			return status;
		job->mixed_runs |=
			job->intact || job_incident(job, INCIDENT_STOPPED) || tests->roster;
		*tests = (struct tests){ NULL, hash, line->place, count_incidents(job),
					 tests->checks };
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

static int note_wrong_data(struct import *import, struct tests *tests, struct place place)
{
	tests->start.line = 0;
	import->snap->system.job.intact = TRI_NO;
	return taken(import_incident(
		import, (struct incident){ TOOL, OUTCOME_LOST, "a collective gave wrong values" },
		place));
}

/*
 * "algbw busbw wrong". A count may be printed as 1.04858e+06. Old versions give the largest error
 * in its place, which rounding makes up to 1e-01.
 */
static const char *scan_result(const char *text, double *bus_gbps, bool *wrong)
{
	double unused;
	uint32_t count;
	const char *last =
		scan_text(scan_figure(scan_text(scan_figure(text, &unused), " "), bus_gbps), " ");

	if (!last || at_word_end(scan_figure(last, &unused)))
		return NULL;
	*wrong = (at_word_end(scan_uint(last, &count)) || last[strcspn(last, "e ")] == 'e') &&
		 strtod(last, NULL) >= 1;
	return last;
}

/* "size count type", by which a row is known where the table's heading was left out. */
static bool begins_row(const char *text)
{
	static const char *const types[] = { "float ",	"half ", "bfloat16 ",
					     "double ", "int8 ", "int32 " };
	const char *count = scan_text(text + strspn(text, "0123456789"), " ");
	const char *type = count ? scan_text(count + strspn(count, "0123456789"), " ") : NULL;

	for_each(each, types, ARRAY_SIZE(types))
		if (scan_text(type, *each))
			return true;
	return false;
}

/* "size count type …", and then two results. NCCL's own lines may push those onto later lines. */
static int read_row(struct import *import, struct tests *tests, const struct line *line)
{
	const char *text = line->text, *type = scan_word(scan_word(text));
	struct job *job = &import->snap->system.job;
	int status = 0;

	if (type && *type >= 'a' && *type <= 'z')
		tests->size = strtod(text, NULL);
	for (; text && *text; text = scan_word(text)) {
		bool wrong = false;
		double gbps = 0;
		const char *last = scan_result(text, &gbps, &wrong);

		/* What is left of 2e-07 would read as a count. */
		if (!last || (line->cut && !strchr(last, ' ')))
			continue;
		if (wrong)
			return note_wrong_data(import, tests, line->place);
		tests->has_results = true;
		job->ranks = MAX(job->ranks, 1);
		if (tests->size >= LARGE_BYTES)
			job->bus_gbps = MAX(job->bus_gbps, gbps);
		status = taken(import_claim(import, line->place));
		if (tests->has_statistics)
			break;
	}
	return strstr(line->text, "NCCL WARN") ? 0 : status;
}

/* NCCL warns of much that it then does without, as of a buffer that it could not register. */
static void forget_survived(struct job *job, size_t first)
{
	size_t kept = first;

	for (size_t i = first; i < INCIDENT_MAX; i++) {
		struct incident incident = job->incidents[i];

		job->incidents[i] = (struct incident){};
		if (!streq(incident.tool, "NCCL") || incident.kind == INCIDENT_GDR_OFF ||
		    incident.kind == INCIDENT_RDMA_PROTECTION)
			job->incidents[kept++] = incident;
	}
}

static int read_verdict(struct import *import, struct tests *tests, const struct line *line,
			const char *text)
{
	struct job *job = &import->snap->system.job;

	if (strstr(text, "FAILED"))
		return note_wrong_data(import, tests, line->place);
	if (line->cut && !streq(text, "0 OK"))
		return TAKEN;
	if (tests->start.line && tests->has_results && !job->mixed_runs)
		forget_survived(job, tests->earlier_incidents);
	tests->start.line = 0;
	if (streq(text, "0 OK") && tests->checks && !job->intact)
		job->intact = TRI_YES;
	job->ranks = MAX(job->ranks, 1);
	return taken(import_claim(import, line->place));
}

/* "host: Test NCCL failure common.cu:958 'unhandled cuda error / NCCL's last warning'" */
static int read_failure(struct import *import, struct tests *tests, const struct line *line)
{
	struct incident incident = { TOOL, OUTCOME_FAILED, "a call of NCCL failed",
				     INCIDENT_UNEXPLAINED };
	const char *text = scan_until(line->text, ": Test ");
	int status = 0;

	if (scan_text(text, "CUDA failure "))
		status = failure_of_cuda(import, TOOL, text, line->place);
	else if (scan_text(text, "timeout ("))
		incident = (struct incident){ TOOL, OUTCOME_HUNG,
					      "a collective passed its time limit" };
	else if (scan_text(text, "NCCL failure "))
		status = MIN(failure_of_nccl(import, text, line->place), 0);
	else
		return 0;
	tests->start.line = 0;
	return status ? status : taken(import_incident(import, incident, line->place));
}

static int tests_line(struct import *import, void *state, const struct line *line)
{
	const char *comment = scan_text(line->text, "# "), *rest;
	struct tests *tests = state;
	int status = 0;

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
	if (*line->text >= '0' && *line->text <= '9' && (tests->in_table || begins_row(line->text)))
		status = read_row(import, tests, line);
	return status ? status : read_failure(import, tests, line);
}

const struct reader nccl_tests_reader = { sizeof(struct tests), tests_line, tests_end };
