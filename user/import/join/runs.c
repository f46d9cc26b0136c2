// SPDX-License-Identifier: MIT
/* How the run of a CUDA program ended. */
#include <errno.h>

#include "import/join/roster.h"

int run_step(struct import *import, const char *program, int step, struct place place)
{
	struct roster *roster = import->cuda;

	/* A failure ends a program, so this is another run of it, pasted without its banner. */
	if (!roster || roster->run.failure.outcome)
		roster = roster_cuda(import, place, true);
	if (!roster)
		return -E2BIG;
	roster->run.program = program;
	roster->run.step = step;
	return 0;
}

static bool knows_pair(const struct roster *roster)
{
	if (roster->run.step == STEP_PEERS)
		return roster->count == 2;
	return roster->run.step == STEP_PAIR;
}

/* Only a program that tests one pair can also say that it passed, and so contradict itself. */
static int blame_pair(struct import *import, struct roster *roster, struct test failure,
		      struct place place)
{
	struct run *run = &roster->run;

	failure.detail = pool_printf(&import->pool, "%s: %s", run->program, failure.detail);
	run->failure = failure;
	if (run->step == STEP_PAIR)
		return roster_test(import, roster, run->first, run->second, failure, place);
	run->first = 0;
	run->second = 1;
	return roster_test(import, roster, 0, 1, (struct test){}, place);
}

int import_incident(struct import *import, struct incident incident, struct place place)
{
	job_add_incident(&import->snap->system.job, &import->snap->pool, incident);
	return import_claim(import, place);
}

int run_fail(struct import *import, const char *program, struct test failure, struct place place)
{
	struct snapshot *snap = import->snap;
	struct roster *roster = import->cuda;
	struct run *run = roster && streq(roster->run.program, program) ? &roster->run : NULL;
	int status = import_claim(import, place);

	if (status < 0 || (run && run->step == STEP_FAILED))
		return status;
	if (run && knows_pair(roster) && outcome_is_failure(failure.outcome)) {
		status = blame_pair(import, roster, failure, place);
	} else {
		job_add_incident(&snap->system.job, &snap->pool,
				 (struct incident){ program, failure.outcome, failure.detail });
	}
	if (run)
		run->step = STEP_FAILED;
	return status;
}

/* Programs test in different ways, so that one passes is no contradiction of another's failure. */
static void fail_pair(struct snapshot *snap, const struct run *run, struct peer *peer)
{
	if (peer->test.outcome < run->failure.outcome)
		peer->test = (struct test){ run->failure.outcome,
					    text_keep(&snap->pool, run->failure.detail, TEXT_MAX) };
}

void run_apply(struct snapshot *snap, const struct roster *roster)
{
	const struct run *run = &roster->run;

	if (run->failure.outcome && run->first != run->second) {
		struct gpu *a = roster->members[run->first].gpu,
			   *b = roster->members[run->second].gpu;

		fail_pair(snap, run, gpu_peer(a, b));
		fail_pair(snap, run, gpu_peer(b, a));
	} else if (run->step != STEP_NONE && run->step != STEP_FAILED) {
		job_add_incident(
			&snap->system.job, &snap->pool,
			(struct incident){
				run->program, OUTCOME_UNTESTED,
				"its output stops in mid-test, so it hung or was cut short",
				run->step == STEP_OTHER ? INCIDENT_TEST : INCIDENT_STOPPED });
	}
}
