/* SPDX-License-Identifier: MIT */
/* The pairs of a diagnosis, and the questions that the checks ask of them. */
#pragma once

#include "model/diagnosis.h"

struct pair_set {
	struct pair **item;
	size_t count;
};

typedef bool pair_test(const struct diagnosis *diag, const struct pair *pair);

/* Makes every GPU pair and adapter pair, with the verdict that it has if no check objects. */
void pairs_make(struct diagnosis *diag);

/* The pairs that pass @test, those with an adapter included. */
struct pair_set pairs_where(struct diagnosis *diag, pair_test *test);

/* For a sentence: "GPU0 to GPU1", "both GPU pairs", "8 of 56 GPU pairs and 16 adapter pairs". */
const char *pairs_phrase(struct diagnosis *diag, struct pair_set set);

/* The domain that the requester's DMA goes through. */
static inline enum iommu_mode pair_iommu(const struct pair *pair)
{
	return pair->from.fn ? pair->from.fn->iommu : IOMMU_UNKNOWN;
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
