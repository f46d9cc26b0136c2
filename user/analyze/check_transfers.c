// SPDX-License-Identifier: MIT
/* Transfers that went wrong. */
#include "analyze/checks.h"
#include "analyze/names.h"
#include "analyze/suspects.h"

#define DETAIL_MAX 3

struct failure {
	enum outcome outcome;
	const char *code;
	const char *what; /* begins the summary; where it happened follows */
	const char *meaning;
};

/* The pairs and the GPUs' tests with the host that ended one way. */
struct casualties {
	struct pair_set pairs;
	const struct gpu **gpus;
	size_t gpu_count;
};

static struct casualties casualties_of(struct diagnosis *diag, enum outcome outcome)
{
	struct casualties hit = {};

	/* check_bar1() reports the mappings that a small BAR1 accounts for. */
	for_each(pair, diag->pairs, diag->pair_count)
		if (pair->test.outcome == outcome &&
		    !(outcome == OUTCOME_MAP_FAILED && strings_has(&pair->findings, "bar1-small")))
			*pool_push(&diag->pool, hit.pairs.item, hit.pairs.count) = pair;
	for_each(gpu, diag->snap->gpus, diag->snap->gpu_count)
		if ((*gpu)->host_test.outcome == outcome)
			*pool_push(&diag->pool, hit.gpus, hit.gpu_count) = *gpu;
	return hit;
}

static const char *casualties_phrase(struct diagnosis *diag, const struct casualties *hit)
{
	struct strings names = {}, parts = {};

	for_each(gpu, hit->gpus, hit->gpu_count)
		strings_add(&diag->pool, &names, name_of_gpu(&diag->pool, *gpu));
	if (hit->pairs.count)
		strings_add(&diag->pool, &parts,
			    pool_printf(&diag->pool, "%s %s", hit->pairs.count == 1 ? "from" : "on",
					pairs_phrase(diag, hit->pairs)));
	if (names.count)
		strings_add(&diag->pool, &parts,
			    pool_printf(&diag->pool, "between the host and %s",
					name_list(&diag->pool, &names)));
	return strings_join(&diag->pool, &parts, ", and ");
}

static void show_detail(struct diagnosis *diag, struct finding *finding, const struct test *test)
{
	if (test->detail && finding->evidence.count < DETAIL_MAX)
		finding_evidence(diag, finding, "%s", test->detail);
}

static void report(struct diagnosis *diag, const struct failure *failure)
{
	struct casualties hit = casualties_of(diag, failure->outcome);

	struct finding *finding;

	if (!hit.pairs.count && !hit.gpu_count)
		return;
	finding = finding_add(diag, failure->code, SEVERITY_PROBLEM, CERTAINTY_SEEN, "%s %s.",
			      failure->what, casualties_phrase(diag, &hit));
	finding->meaning = failure->meaning;
	finding->action = "Look for Xid and IOMMU errors in the kernel log, and reseat the GPU.";
	for_each(pair, hit.pairs.item, hit.pairs.count) {
		finding_gpu(diag, finding, (*pair)->from.gpu);
		finding_gpu(diag, finding, (*pair)->to.gpu);
		show_detail(diag, finding, &(*pair)->test);
	}
	for_each(gpu, hit.gpus, hit.gpu_count) {
		finding_gpu(diag, finding, *gpu);
		show_detail(diag, finding, &(*gpu)->host_test);
	}
	suspects_rank(diag, finding, hit.pairs, SYMPTOM_FAILURE);
	finding_blame(diag, finding, hit.pairs, VERDICT_BROKEN);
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
