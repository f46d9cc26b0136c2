// SPDX-License-Identifier: MIT
#include <ctype.h>

#include "analyze/answer.h"
#include "analyze/finding.h"
#include "analyze/names.h"

static bool is_undecided(const struct diagnosis *diag, const struct pair *pair)
{
	return !pair->hidden && pair->verdict == VERDICT_UNKNOWN;
}

static bool is_refused(const struct diagnosis *diag, const struct pair *pair)
{
	return pair->verdict == VERDICT_UNSUPPORTED;
}

static bool is_verified(const struct diagnosis *diag, const struct pair *pair)
{
	return pair->verdict == VERDICT_VERIFIED;
}

static bool is_clear(const struct diagnosis *diag, const struct pair *pair)
{
	return !pair->hidden && pair->verdict == VERDICT_CLEAR && pair->refusal == REFUSAL_NONE &&
	       pair_is_of_gpus(pair);
}

static bool is_likely_refused(const struct diagnosis *diag, const struct pair *pair)
{
	return pair->verdict == VERDICT_CLEAR && pair->refusal != REFUSAL_NONE;
}

static bool has_run(const struct test *test)
{
	return test->outcome != OUTCOME_UNTESTED && test->outcome != OUTCOME_NO_SLOT;
}

static bool due_tests_did_not_run(const struct diagnosis *diag)
{
	const struct snapshot *snap = diag->snap;

	for_each(pair, diag->pairs, diag->pair_count)
		if (has_run(&pair->test))
			return false;
	for_each(gpu, snap->gpus, snap->gpu_count)
		if (has_run(&(*gpu)->host_test))
			return false;
	return snap->session.depth >= DEPTH_DEFAULT;
}

/* A finding's summary as a clause: no full stop, and no capital unless it begins with a name. */
static const char *clause_of(struct diagnosis *diag, const struct finding *finding)
{
	char *clause = pool_printf(&diag->pool, "%.*s", (int)strlen(finding->summary) - 1,
				   finding->summary);

	if (!isupper((unsigned char)clause[1]))
		clause[0] = tolower((unsigned char)clause[0]);
	return clause;
}

/* Where a root port is a suspect, or a lone GPU has no route, "not ACS" would claim too much. */
static bool acs_is_cleared(const struct diagnosis *diag)
{
	const struct finding *root = finding_with(diag, "root-port-acs");

	return diag->acs_obstructs == TRI_NO && (diag->pair_count || diag->adapter_pair_count) &&
	       (!root || root->severity == SEVERITY_NOTE) && !finding_with(diag, "ats-blocked");
}

static const char *answer_with_problems(struct diagnosis *diag, size_t problems)
{
	const struct finding *worst = diag->findings[0];
	const char *more = "", *acs = "";

	if (problems > 1)
		more = pool_printf(&diag->pool, " (%zu problems in all)", problems);
	if (finding_is_about_acs(worst))
		return pool_printf(&diag->pool, "ACS is in the way: %s%s", clause_of(diag, worst),
				   more);
	if (diag->acs_obstructs == TRI_YES)
		acs = ", and ACS is in the way";
	else if (acs_is_cleared(diag))
		acs = "; ACS is not in the way";
	return pool_printf(&diag->pool, "%s%s%s", clause_of(diag, worst), acs, more);
}

static bool lacks_route(const struct diagnosis *diag, const struct pair *pair)
{
	return is_undecided(diag, pair) && !pair->nvlink && pair_has_route(pair, ROUTE_UNKNOWN);
}

static bool are_allowed(struct pair_set set)
{
	for_each(pair, set.item, set.count)
		if ((*pair)->access != TRI_YES)
			return false;
	return true;
}

static const char *answer_undecided(struct diagnosis *diag, struct pair_set set)
{
	struct pair_set routeless = pairs_where(diag, lacks_route);
	const struct system *system = &diag->snap->system;
	const char *why = "nothing shows whether the IOMMU translates";

	if (routeless.count && system->guest != TRI_YES && are_allowed(routeless))
		return pool_printf(
			&diag->pool,
			"the driver allows %s, but no registers show whether ACS is in the way",
			pairs_phrase(diag, routeless));
	if (routeless.count) {
		set = routeless;
		why = system->guest == TRI_YES ?
			      "a hypervisor hides the real path" :
			      "the registers that decide the route are not visible";
	} else if (system->live && set.item[0]->access == TRI_UNKNOWN) {
		why = "the driver gave no answer";
	}
	return pool_printf(&diag->pool, "%scould not tell whether P2P works on %s: %s",
			   acs_is_cleared(diag) ? "ACS is not in the way, but gpupeer " : "",
			   pairs_phrase(diag, set), why);
}

static const char *answer_for_pairs(struct diagnosis *diag)
{
	static const struct {
		pair_test *test;
		const char *opening;
	} kinds[] = {
		{ is_verified, "P2P works, with the data verified, on" },
		{ is_refused, "the driver refuses P2P on" },
		{ is_likely_refused, "the driver is likely to refuse" },
		{ is_clear, "nothing is seen in the way of P2P on" },
	};
	struct strings parts = {};
	const char *ending = "";

	for_each(kind, kinds, ARRAY_SIZE(kinds)) {
		struct pair_set set = pairs_where(diag, kind->test);

		if (set.count)
			strings_add(&diag->pool, &parts,
				    pool_printf(&diag->pool, "%s %s", kind->opening,
						pairs_phrase(diag, set)));
	}
	if (!parts.count)
		return "CUDA shows no two GPUs, so there is no pair to test";
	if (pairs_where(diag, is_clear).count)
		ending = ", with no data checked";
	else if (acs_is_cleared(diag))
		ending = "; ACS is not in the way";
	return pool_printf(&diag->pool, "%s%s", strings_join(&diag->pool, &parts, "; "), ending);
}

static const char *answer_without_problems(struct diagnosis *diag)
{
	struct pair_set undecided = pairs_where(diag, is_undecided);
	const struct snapshot *snap = diag->snap;

	if (!snap->gpu_count)
		return snap->system.live ? "this machine has no NVIDIA GPU" :
					   "the input shows no NVIDIA GPU";
	if (undecided.count)
		return answer_undecided(diag, undecided);
	if (snap->gpu_count > 1)
		return answer_for_pairs(diag);
	if (snap->gpus[0]->host_test.outcome == OUTCOME_PASSED)
		return "there is one GPU, so no pair to test; its transfers with the host arrive "
		       "intact";
	return "there is one GPU, so no pair to test";
}

void answer_make(struct diagnosis *diag)
{
	const char *sentence, *doubt = "";
	size_t problems = 0;

	for_each(finding, diag->findings, diag->finding_count)
		problems += (*finding)->severity == SEVERITY_PROBLEM;
	sentence = problems ? answer_with_problems(diag, problems) : answer_without_problems(diag);

	if (problems)
		diag->status = STATUS_PROBLEM;
	else if (!diag->snap->gpu_count || pairs_where(diag, is_undecided).count)
		diag->status = STATUS_UNDECIDED;
	else if (diag->snap->session.interrupted)
		doubt = ", but the run was interrupted";
	else if (due_tests_did_not_run(diag))
		doubt = ", but no transfer could be tried";
	else if (diag->status == STATUS_UNDECIDED) /* by regress_find() */
		doubt = ", but not all could be set against the good report";
	if (*doubt)
		diag->status = STATUS_UNDECIDED;
	diag->answer = capitalised(&diag->pool, pool_printf(&diag->pool, "%s%s.", sentence, doubt));
}
