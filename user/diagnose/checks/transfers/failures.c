// SPDX-License-Identifier: MIT
/* Transfers that went wrong. */
#include "diagnose/checks.h"
#include "diagnose/suspects.h"

#define DETAIL_MAX 3

struct failure {
	enum outcome outcome;
	const char *code;
	const char *what; /* begins the summary; where it happened follows */
	const char *meaning;
};

static struct pair_set tests_that_ended(struct diagnosis *diag, enum outcome outcome)
{
	const struct finding *bar1 = finding_with(diag, "bar1-small");
	struct pair_set set = {};

	/* check_bar1() reports the mappings that a small BAR1 accounts for. */
	for_each(pair, diag->all_pairs.item, diag->all_pairs.count)
		if (pair->test.outcome == outcome &&
		    !(outcome == OUTCOME_MAP_FAILED && pair_has_finding(pair, bar1)))
			pair_set_add(diag, &set, pair);
	return set;
}

static bool may_have_been_tried(const struct diagnosis *diag, const struct pair *pair)
{
	return pair_is_of_gpus(pair) && pair->access != TRI_NO;
}

/* Another program's failure names no pair, which matters only where there is more than one. */
static void report_incidents(struct diagnosis *diag, const struct failure *failure)
{
	struct pair_set set = pairs_where(diag, may_have_been_tried);
	struct finding *finding = NULL;

	for_each(incident, diag->snap->system.incidents, INCIDENT_MAX) {
		if (!incident->tool || incident->outcome != failure->outcome)
			continue;
		if (!finding)
			finding = finding_add(diag, failure->code, SEVERITY_PROBLEM, CERTAINTY_SEEN,
					      "%s in %s, which does not say on which pair.",
					      failure->what, incident->tool);
		finding_evidence(diag, finding, "%s: %s", incident->tool,
				 incident->detail ? incident->detail : "it failed");
	}
	if (!finding)
		return;
	finding->meaning = failure->meaning;
	finding->command = "gpupeer-diagnose";
	suspects_rank(diag, finding, set, SYMPTOM_FAILURE);
	if (diag->snap->gpu_count == 2)
		finding_blame(diag, finding, set, VERDICT_BROKEN);
}

static void report(struct diagnosis *diag, const struct failure *failure)
{
	struct pair_set hit = tests_that_ended(diag, failure->outcome);

	struct finding *finding;

	report_incidents(diag, failure);
	if (!hit.count)
		return;
	finding = finding_add(diag, failure->code, SEVERITY_PROBLEM, CERTAINTY_SEEN, "%s %s.",
			      failure->what, paths_phrase(diag, hit));
	finding->meaning = failure->meaning;
	finding->action = "Look for Xid and IOMMU errors in the kernel log, and reseat the GPU.";
	finding_ends(diag, finding, hit);
	for_each(pair, hit.item, hit.count)
		if ((*pair)->test.detail && finding->evidence.count < DETAIL_MAX)
			finding_evidence(diag, finding, "%s", (*pair)->test.detail);
	suspects_rank(diag, finding, hit, SYMPTOM_FAILURE);
	finding_blame(diag, finding, hit, VERDICT_BROKEN);
}

void check_data_lost(struct diagnosis *diag)
{
	report(diag, &(struct failure){ OUTCOME_LOST, "data-lost", "data is silently lost",
					"CUDA reports success, so a job would compute on wrong "
					"data. Run none that uses these paths." });
}

void check_hang(struct diagnosis *diag)
{
	report(diag,
	       &(struct failure){ OUTCOME_HUNG, "hang", "a transfer hung",
				  "A job would freeze the same way. The GPUs may need a reset." });
}

void check_test_failed(struct diagnosis *diag)
{
	report(diag,
	       &(struct failure){
		       OUTCOME_FAILED, "test-failed", "a transfer failed",
		       "The driver returned an error, or crashed the process that called it." });
}

void check_not_mapped(struct diagnosis *diag)
{
	report(diag, &(struct failure){ OUTCOME_STAGED, "not-mapped",
					"copies arrive but kernels cannot reach peer memory",
					"The driver says yes and then copies through the host. "
					"NCCL, whose kernels touch peer memory, would fail." });
}

void check_map_failed(struct diagnosis *diag)
{
	report(diag,
	       &(struct failure){
		       OUTCOME_MAP_FAILED, "map-failed",
		       "the driver offers peer access but fails to enable it",
		       "A program that trusts cudaDeviceCanAccessPeer stops with an error." });
}
