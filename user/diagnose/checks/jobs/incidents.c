// SPDX-License-Identifier: MIT
#include "diagnose/checks.h"
#include "diagnose/checks/jobs/incidents.h"

/* Of those with one outcome, the first that is there words the finding. */
static const struct telling {
	enum incident_kind kind;
	enum symptom symptom; /* 0 for that of the outcome */
	const char *what, *meaning;
} tellings[] = {
	{ INCIDENT_PEER_REFUSED, SYMPTOM_REFUSAL | SYMPTOM_MAPPING, "peer access was refused",
	  "The program took P2P for granted, or its processes each see other GPUs." },
	{ INCIDENT_TEST },
	{ INCIDENT_LATE_HANG, SYMPTOM_LATE | SYMPTOM_FAILURE, "a collective hung",
	  "A path that is set up wrongly fails at its first use." },
	{ INCIDENT_UNEXPLAINED, SYMPTOM_UNEXPLAINED | SYMPTOM_FAILURE, "communication failed",
	  "Nothing here shows that P2P is the cause." },
};

/* A failure that gives no cause is told only where no other does. */
static bool is_told(const struct job *job, const struct incident *incident, enum incident_kind kind)
{
	return incident->tool && incident->kind == kind &&
	       (kind != INCIDENT_UNEXPLAINED || !job_has_cause(job));
}

static bool avoided_p2p(struct pair_set set)
{
	for_each(pair, set.item, set.count)
		if (gpu_peer((*pair)->from->gpu, (*pair)->to->gpu)->transport == TRANSPORT_SHM)
			return true;
	return false;
}

void incidents_report(struct diagnosis *diag, enum finding_id id, enum outcome outcome,
		      const char *what)
{
	struct pair_set set = pairs_where(diag, pair_may_have_been_tried);
	const struct job *job = &diag->snap->system.job;
	/* That no pair is named matters only where there is more than one. */
	bool one_pair = diag->snap->gpu_count == 2 && set.count && job->multi_node != TRI_YES &&
			job->ranks <= 2;
	const struct telling *first = NULL;
	struct finding *finding = NULL;

	for_each(telling, tellings, ARRAY_SIZE(tellings))
		for_each(incident, job->incidents, INCIDENT_MAX) {
			if (!is_told(job, incident, telling->kind) || incident->outcome != outcome)
				continue;
			if (!first) {
				first = telling;
				finding = finding_add(diag, id, "%s in %s%s.",
						      first->what ? first->what : what,
						      incident->tool,
						      one_pair || first->what ?
							      "" :
							      ", which does not say on which pair");
			}
			finding_evidence(diag, finding, "%s: %s", incident->tool,
					 incident->detail ? incident->detail : "it failed");
		}
	if (!first)
		return;
	if (first->meaning)
		finding->meaning = first->meaning;
	if (outcome == OUTCOME_MAP_FAILED)
		finding_bar1_sizes(diag, finding, set);
	suspects_rank(diag, finding, set, first->symptom ? first->symptom : symptom_of(outcome));
	/* The other kinds may have been on the network, or on no path at all. */
	if (one_pair && !avoided_p2p(set) &&
	    (first->kind == INCIDENT_TEST || first->kind == INCIDENT_PEER_REFUSED))
		finding_blame(diag, finding, set, VERDICT_BROKEN);
}

static void check_other_cause(struct diagnosis *diag)
{
	struct finding *finding = NULL;

	for_each(incident, diag->snap->system.job.incidents, INCIDENT_MAX) {
		if (!incident->tool || incident->kind != INCIDENT_ELSEWHERE || !incident->detail)
			continue;
		if (finding) {
			finding_evidence(diag, finding, "%s: %s", incident->tool, incident->detail);
			continue;
		}
		finding = finding_add(diag, FINDING_NO_RESULT,
				      "%s stopped through no fault of a path (%s).", incident->tool,
				      incident->detail);
		finding->action = "Mend that, and run the job again.";
	}
}

void check_no_result(struct diagnosis *diag)
{
	const struct job *job = &diag->snap->system.job;
	const struct incident *incident = job_incident(job, INCIDENT_STOPPED);
	struct finding *finding;

	check_other_cause(diag);
	if (!incident || job_has_cause(job))
		return;
	finding = finding_add(
		diag, FINDING_NO_RESULT,
		"the output of %s stops before its first result between peers, which suggests a hang.",
		incident->tool);
	finding->certainty = CERTAINTY_POSSIBLE;
	finding->meaning = "A paste that was cut there looks the same.";
	suspects_rank(diag, finding, pairs_where(diag, pair_may_have_been_tried), SYMPTOM_FAILURE);
}
