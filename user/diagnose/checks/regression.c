// SPDX-License-Identifier: MIT
#include "compare/changes.h"
#include "diagnose/checks/regression.h"
#include "diagnose/finding.h"

/* The summary tells the first change, which is the likeliest cause of the rest. */
static struct finding *tell(struct diagnosis *diag, const struct changes *changes, enum trend trend)
{
	bool worse = trend == TREND_WORSE;
	struct finding *finding = NULL;

	for_each(change, changes->item, changes->count) {
		if (change->trend != trend)
			continue;
		if (!finding)
			finding =
				finding_add(diag, worse ? FINDING_REGRESSION : FINDING_IMPROVEMENT,
					    "%s than the good report: %s.",
					    word_of(&trend_words, trend), change->text);
		else
			finding_evidence(diag, finding, "%s", change->text);
		if (change->of_devices)
			for_each(id, change->subjects.item, change->subjects.count)
				finding_device(diag, finding, *id);
	}
	return finding;
}

/* What is neither worse nor better may still be the reason. */
static void tell_context(struct diagnosis *diag, struct finding *finding,
			 const struct changes *changes, const struct profile *was,
			 const struct profile *now)
{
	for_each(change, changes->item, changes->count)
		if (change->trend == TREND_CHANGED)
			finding_evidence(diag, finding, "also changed: %s", change->text);
	for (enum version_kind kind = 0; kind < VERSION_KINDS; kind++) {
		const char *before = was->versions[kind], *after = now->versions[kind];

		if (before && after && !streq(before, after))
			finding_evidence(diag, finding, "also changed: %s %s instead of %s",
					 word_of(&version_words, kind), after, before);
	}
}

static void tell_gaps(struct diagnosis *diag, const struct changes *changes)
{
	for_each(change, changes->item, changes->count) {
		bool moved =
			change->kind == TRAIT_GPU && change->trend == TREND_CHANGED && change->lost;

		if (change->kind == TRAIT_PROBLEM)
			continue;
		if (moved)
			gap_add(diag, NULL,
				"The good report has its GPUs in other slots, so it may be of another kind of node (%s).",
				change->text);
		else if (change->trend == TREND_UNKNOWN && change->was)
			gap_add(diag, NULL, "Only the good report shows: %s.", change->text);
		else if (change->trend == TREND_UNKNOWN && change->deciding)
			gap_add(diag, NULL, "The good report does not show: %s.", change->text);
		else
			continue;
		if (change->deciding)
			diag->doubts[DOUBT_BASELINE] = true;
	}
}

void regress_find(struct diagnosis *diag, const struct diagnosis *good)
{
	struct profile was = profile_of(&diag->pool, good), now = profile_of(&diag->pool, diag);
	struct changes changes = changes_between(&diag->pool, &was, &now);
	struct finding *worse = tell(diag, &changes, TREND_WORSE);
	struct finding *better = tell(diag, &changes, TREND_BETTER);

	if (worse || better)
		tell_context(diag, worse ? worse : better, &changes, &was, &now);
	tell_gaps(diag, &changes);
	if (good->doubts[DOUBT_UNFINISHED] || good->doubts[DOUBT_CUT]) {
		gap_add(diag, NULL,
			"Whatever the good report lacks: it is of a run that did not finish, or of a capture that is cut short.");
		diag->doubts[DOUBT_BASELINE] = true;
	}
}
