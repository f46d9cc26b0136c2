// SPDX-License-Identifier: MIT
#include "analyze/analyze.h"
#include "analyze/forecast.h"
#include "diagnose/answer.h"
#include "diagnose/checks.h"
#include "diagnose/checks/regression.h"
#include "diagnose/islands.h"
#include "fix/fix.h"
#include "route/link_model.h"
#include "route/refusal.h"

static bool has_unknown_route(const struct diagnosis *diag, const struct pair *pair)
{
	return pair_uses_pcie(pair) && pair_has_route(pair, ROUTE_UNKNOWN);
}

static enum tri acs_obstructs(struct diagnosis *diag)
{
	if (pairs_where(diag, pair_is_obstructed).count)
		return TRI_YES;
	return pairs_where(diag, has_unknown_route).count ? TRI_UNKNOWN : TRI_NO;
}

/* What concerns only GPUs that are hidden or left out is not this user's problem. */
static void excuse_out_of_scope(struct diagnosis *diag)
{
	for_each(finding, diag->findings, diag->finding_count)
		if ((*finding)->severity == SEVERITY_PROBLEM && (*finding)->out_of_scope &&
		    !(*finding)->in_scope)
			(*finding)->severity = SEVERITY_WARNING;
}

static void order_findings(struct diagnosis *diag)
{
	struct finding **found = diag->findings;
	size_t count = diag->finding_count;

	diag->findings = NULL;
	diag->finding_count = 0;
	for (enum severity severity = SEVERITY_PROBLEM; severity <= SEVERITY_NOTE; severity++)
		for_each(finding, found, count)
			if ((*finding)->severity == severity)
				*pool_push(&diag->pool, diag->findings, diag->finding_count) =
					*finding;
}

static void diagnose(struct diagnosis *diag, const struct snapshot *snap)
{
	diag->snap = snap;
	pairs_make(diag);
	refusals_find(diag);
	expect_all(diag);
	diag->acs_obstructs = acs_obstructs(diag);

	checks_run(diag);
}

static void try_fix(struct diagnosis *diag)
{
	_cleanup_(snapshot_release) struct snapshot fixed = {};
	_cleanup_(diagnosis_release) struct diagnosis after = {};

	snapshot_copy(&fixed, diag->snap);
	snapshot_edit(&fixed, fix_lasting_edits(diag->fix));
	diagnose(&after, &fixed);
	fix_tell_outcome(diag, &after);
}

void analyze(struct diagnosis *diag, const struct snapshot *snap)
{
	diagnose(diag, snap);
	fix_make(diag);
	if (fix_changes_routing(diag->fix))
		try_fix(diag);
	islands_find(diag);
	forecast_note_gaps(diag);
	excuse_out_of_scope(diag);
	if (snap->baseline) {
		_cleanup_(diagnosis_release) struct diagnosis good = {};

		analyze(&good, snap->baseline);
		regress_find(diag, &good);
	}
	order_findings(diag);
	answer_make(diag);
}
