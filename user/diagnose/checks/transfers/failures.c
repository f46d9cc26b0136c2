// SPDX-License-Identifier: MIT
/* Transfers that went wrong. */
#include "diagnose/checks.h"
#include "diagnose/suspects.h"

#define DETAIL_MAX 3

static struct pair_set tests_that_ended(struct diagnosis *diag, enum outcome outcome)
{
	const struct finding *bar1 = finding_with(diag, FINDING_BAR1_SMALL);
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
static void report_incidents(struct diagnosis *diag, enum finding_id id, enum outcome outcome,
			     const char *what)
{
	struct pair_set set = pairs_where(diag, may_have_been_tried);
	struct finding *finding = NULL;

	for_each(incident, diag->snap->system.incidents, INCIDENT_MAX) {
		if (!incident->tool || incident->outcome != outcome)
			continue;
		if (!finding)
			finding =
				finding_add(diag, id, "%s in %s, which does not say on which pair.",
					    what, incident->tool);
		finding_evidence(diag, finding, "%s: %s", incident->tool,
				 incident->detail ? incident->detail : "it failed");
	}
	if (!finding)
		return;
	finding->command = "gpupeer-diagnose";
	suspects_rank(diag, finding, set, SYMPTOM_FAILURE);
	if (diag->snap->gpu_count == 2)
		finding_blame(diag, finding, set, VERDICT_BROKEN);
}

/* @what begins the summary; where it happened follows. */
static void report(struct diagnosis *diag, enum finding_id id, enum outcome outcome,
		   const char *what)
{
	struct pair_set hit = tests_that_ended(diag, outcome);
	struct finding *finding;

	report_incidents(diag, id, outcome, what);
	if (!hit.count)
		return;
	finding = finding_add(diag, id, "%s %s.", what, paths_phrase(diag, hit));
	finding_ends(diag, finding, hit);
	for_each(pair, hit.item, hit.count)
		if ((*pair)->test.detail && finding->evidence.count < DETAIL_MAX)
			finding_evidence(diag, finding, "%s", (*pair)->test.detail);
	suspects_rank(diag, finding, hit, SYMPTOM_FAILURE);
	finding_blame(diag, finding, hit, VERDICT_BROKEN);
}

void check_data_lost(struct diagnosis *diag)
{
	report(diag, FINDING_DATA_LOST, OUTCOME_LOST, "data is silently lost");
}

void check_hang(struct diagnosis *diag)
{
	report(diag, FINDING_HANG, OUTCOME_HUNG, "a transfer hung");
}

void check_test_failed(struct diagnosis *diag)
{
	report(diag, FINDING_TEST_FAILED, OUTCOME_FAILED, "a transfer failed");
}

void check_not_mapped(struct diagnosis *diag)
{
	report(diag, FINDING_NOT_MAPPED, OUTCOME_STAGED,
	       "copies arrive but kernels cannot reach peer memory");
}

void check_map_failed(struct diagnosis *diag)
{
	report(diag, FINDING_MAP_FAILED, OUTCOME_MAP_FAILED,
	       "the driver offers peer access but fails to enable it");
}
