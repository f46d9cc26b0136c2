/* SPDX-License-Identifier: MIT */
/* The pairs of a diagnosis, and the questions that the checks ask of them. */
#pragma once

#include "model/diagnosis.h"

struct pair_set {
	struct pair **item;
	size_t count;
};

/* Pairs of GPUs, and GPUs with the host. */
struct flow_set {
	struct pair_set pairs;
	const struct gpu **hosts;
	size_t host_count;
	bool *has; /* by the two ends' numbers */
};

typedef bool pair_test(const struct diagnosis *diag, const struct pair *pair);

/* Makes every GPU pair and adapter pair, with the verdict that it has if no check objects. */
void pairs_make(struct diagnosis *diag);

/* The pairs that pass @test, those with an adapter included. */
struct pair_set pairs_where(struct diagnosis *diag, pair_test *test);

/* For a sentence: "GPU0 to GPU1", "both GPU pairs", "8 of 56 GPU pairs and 16 adapter pairs". */
const char *pairs_phrase(struct diagnosis *diag, struct pair_set set);

/* Adds the two ends of @flow, unless they are there already. */
void flow_set_add(struct diagnosis *diag, struct flow_set *set, const struct flow *flow);

/* For the end of a sentence: "from GPU0 to GPU1, and between the host and GPU2". */
const char *flow_set_phrase(struct diagnosis *diag, const struct flow_set *set);

/* A number for the two ends of @flow, below the square of the count of GPUs. */
static inline size_t flow_ends(const struct snapshot *snap, const struct flow *flow)
{
	/* A GPU's place beside itself stands for the host. */
	return flow->from->index * snap->gpu_count + (flow->to ? flow->to : flow->from)->index;
}

/* The domain that the requester's DMA goes through. */
static inline enum iommu_mode pair_iommu(const struct pair *pair)
{
	return pair->from.iommu;
}

static inline bool pair_is_of_gpus(const struct pair *pair)
{
	return pair->from.gpu && pair->to.gpu;
}

static inline bool pair_uses_pcie(const struct pair *pair)
{
	return !pair->nvlink && pair->access != TRI_NO;
}

static inline bool pair_has_route(const struct pair *pair, enum route_kind kind)
{
	return pair->write.kind == kind || pair->read.kind == kind;
}

/* A pair_test. */
static inline bool pair_is_obstructed(const struct diagnosis *diag, const struct pair *pair)
{
	return pair_uses_pcie(pair) &&
	       (pair_has_route(pair, ROUTE_REDIRECTED) || pair_has_route(pair, ROUTE_BLOCKED));
}

static inline bool pair_failed(const struct pair *pair)
{
	return outcome_is_failure(pair->test.outcome);
}

/* Whether a test of it ran to a result. */
static inline bool pair_was_tested(const struct pair *pair)
{
	return pair->test.outcome == OUTCOME_PASSED || pair_failed(pair);
}

/* A pair_test: whether this run should have tested it, and did not. */
static inline bool pair_lacks_its_test(const struct diagnosis *diag, const struct pair *pair)
{
	return diag->snap->session.depth >= DEPTH_DEFAULT && pair_is_of_gpus(pair) &&
	       pair->in_scope && pair->access != TRI_NO && !pair_was_tested(pair);
}

/* A pair_test. */
static inline bool pair_is_undecided(const struct diagnosis *diag, const struct pair *pair)
{
	return pair->in_scope && pair->verdict == VERDICT_UNKNOWN;
}
