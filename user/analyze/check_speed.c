// SPDX-License-Identifier: MIT
/* Measurements that fall short of the link model, or of a copy through the host. */
#include "analyze/checks.h"
#include "analyze/names.h"
#include "analyze/suspects.h"

#define EXAMPLE_MAX 3

/* A pair's, or a GPU's with the host. */
struct speeds {
	double staged; /* its best figure one way with peer access off */
	const struct measurement
		*worst; /* of the slow ones that the machine's load does not excuse */
	bool grave;	/* that one is a problem */
	const struct measurement *crowded; /* a slow one among many flows through the root */
};

static struct speeds *speeds_of(const struct diagnosis *diag, struct speeds *all,
				const struct flow *flow)
{
	/* A GPU's place beside itself stands for the host. */
	return &all[flow->from->index * diag->snap->gpu_count + (flow->to ?: flow->from)->index];
}

static struct expectation *expectation_of(struct diagnosis *diag,
					  const struct measurement *measurement)
{
	return &diag->expectations[measurement - diag->snap->measurements];
}

static struct pair *pair_of(struct diagnosis *diag, const struct flow *flow)
{
	return flow->to ? diagnosis_pair(diag, flow->from, flow->to) : NULL;
}

/* Writes only: a healthy read through a CPU can be slower than staging. */
static bool loses_to_staging(const struct measurement *measurement, const struct speeds *speeds)
{
	return measurement->mode == MODE_ALONE && measurement->flow.op == OP_WRITE &&
	       measurement->gbps < speeds->staged / 2;
}

/* No register says how much a root complex can carry in all, so the model cannot allow for it. */
static bool is_in_a_crowd(struct diagnosis *diag, const struct measurement *measurement)
{
	const struct pair *pair = pair_of(diag, &measurement->flow);

	return measurement->mode == MODE_TOGETHER && (!pair || pair->write.kind == ROUTE_ROOT);
}

static void judge(struct diagnosis *diag, const struct measurement *measurement,
		  struct speeds *speeds)
{
	struct expectation *expected = expectation_of(diag, measurement);
	const struct pair *pair = pair_of(diag, &measurement->flow);
	bool grave;

	if (!measurement->gbps || measurement->mode == MODE_STAGED ||
	    (pair && pair->access == TRI_NO))
		return;
	expected->slow |= loses_to_staging(measurement, speeds);
	if (!expected->slow)
		return;
	if (is_in_a_crowd(diag, measurement)) {
		if (!speeds->crowded || measurement->gbps < speeds->crowded->gbps)
			speeds->crowded = measurement;
		return;
	}
	grave = measurement->gbps < expected->low / 2 || loses_to_staging(measurement, speeds) ||
		(pair && suspects_explain_slowness(diag, pair));
	if (!speeds->worst || grave > speeds->grave ||
	    (grave == speeds->grave && measurement->gbps < speeds->worst->gbps)) {
		speeds->worst = measurement;
		speeds->grave = grave;
	}
}

static struct speeds *judge_all(struct diagnosis *diag)
{
	const struct snapshot *snap = diag->snap;
	struct speeds *all =
		pool_alloc(&diag->pool, snap->gpu_count * snap->gpu_count, sizeof(*all));

	for_each(measurement, snap->measurements, snap->measurement_count) {
		struct speeds *speeds = speeds_of(diag, all, &measurement->flow);

		if (measurement->mode == MODE_STAGED && measurement->gbps > speeds->staged)
			speeds->staged = measurement->gbps;
	}
	for_each(measurement, snap->measurements, snap->measurement_count)
		judge(diag, measurement, speeds_of(diag, all, &measurement->flow));
	return all;
}

static void show(struct diagnosis *diag, struct finding *finding,
		 const struct measurement *measurement, double staged)
{
	const struct expectation *expected = expectation_of(diag, measurement);
	const struct flow *flow = &measurement->flow;
	struct pool *pool = &diag->pool;

	finding_gpu(diag, finding, flow->from);
	if (flow->to)
		finding_gpu(diag, finding, flow->to);
	if (finding->evidence.count >= EXAMPLE_MAX)
		return;
	finding_evidence(
		diag, finding, "%s %s %s, %s: %.2f GB/s%s%s", name_of_gpu(pool, flow->from),
		flow->op == OP_WRITE ? "writes to" : "reads from",
		flow->to ? name_of_gpu(pool, flow->to) : "the host",
		measurement->pattern ?: word_of(&mode_words, measurement->mode), measurement->gbps,
		expected->high ?
			pool_printf(pool, ", expected %.1f-%.1f", expected->low, expected->high) :
			"",
		staged ? pool_printf(pool, ", staged %.1f", staged) : "");
}

static void report_slow(struct diagnosis *diag, struct speeds *all, bool grave)
{
	size_t count = diag->snap->gpu_count * diag->snap->gpu_count, hosts = 0;
	struct pair_set set = {};
	struct strings parts = {};
	struct finding *finding;

	for_each(speeds, all, count) {
		if (!speeds->worst || speeds->grave != grave)
			continue;
		if (speeds->worst->flow.to)
			*pool_push(&diag->pool, set.item, set.count) =
				pair_of(diag, &speeds->worst->flow);
		else
			hosts++;
	}
	if (set.count)
		strings_add(&diag->pool, &parts, pairs_phrase(diag, set));
	if (hosts)
		strings_add(
			&diag->pool, &parts,
			pool_printf(&diag->pool, "%zu GPU%s with the host", hosts, plural(hosts)));
	if (!parts.count)
		return;

	finding = finding_add(diag, "slow", grave ? SEVERITY_PROBLEM : SEVERITY_WARNING,
			      CERTAINTY_SEEN, "bandwidth is %s for %s.",
			      grave ? "too low" : "somewhat low", name_list(&diag->pool, &parts));
	for_each(speeds, all, count)
		if (speeds->worst && speeds->grave == grave)
			show(diag, finding, speeds->worst, speeds->staged);
	finding->action = "Test again on an idle machine, then check the memory of the GPU's NUMA "
			  "node and the link's error counts.";
	suspects_rank(diag, finding, set, SYMPTOM_SLOWNESS);
	finding_blame(diag, finding, set, VERDICT_DEGRADED);
}

static void report_contention(struct diagnosis *diag, struct speeds *all)
{
	struct finding *finding = NULL;
	struct pair_set set = {};

	for_each(speeds, all, diag->snap->gpu_count * diag->snap->gpu_count) {
		if (!speeds->crowded || speeds->worst)
			continue;
		finding = finding ?:
				    finding_add(diag, "root-contention", SEVERITY_WARNING,
						CERTAINTY_LIKELY,
						"flows that are healthy alone slow down when many "
						  "cross the CPU at once.");
		show(diag, finding, speeds->crowded, 0);
		if (speeds->crowded->flow.to)
			*pool_push(&diag->pool, set.item, set.count) =
				pair_of(diag, &speeds->crowded->flow);
	}
	if (!finding)
		return;
	finding->meaning = "Their links have room, so the limit is the root complex or the link "
			   "between sockets. Collectives will feel it.";
	finding->action = "Keep each job's GPUs on one switch or socket, and compare its speed "
			  "with NCCL_P2P_LEVEL=PXB.";
	finding_touch(diag, finding, set);
}

void check_speed(struct diagnosis *diag)
{
	struct speeds *all = judge_all(diag);

	report_slow(diag, all, true);
	report_slow(diag, all, false);
	report_contention(diag, all);
}
