/* SPDX-License-Identifier: MIT */
/* What may lie behind a transfer that failed or was slow. */
#pragma once

#include "diagnose/finding.h"

enum symptom {
	SYMPTOM_FAILURE = 1 << 0, /* lost data, an error or a hang, between GPUs */
	SYMPTOM_SLOWNESS = 1 << 1,
	SYMPTOM_MAPPING = 1 << 2,	  /* peer access could not be enabled */
	SYMPTOM_NONE = 1 << 3,		  /* nothing failed, and something was not seen */
	SYMPTOM_RDMA_PROTECTION = 1 << 4, /* an adapter could not reach a GPU's memory */
	SYMPTOM_RDMA_RETRIES = 1 << 5,
	SYMPTOM_RDMA_REGISTER = 1 << 6,
	SYMPTOM_RDMA_OFF = 1 << 7,
	SYMPTOM_RDMA_SLOWNESS = 1 << 8,
	SYMPTOM_STORAGE_OFF = 1 << 9,
	SYMPTOM_RDMA_PINNING = 1 << 16,
	SYMPTOM_REFUSAL = 1 << 17,     /* which may be the driver's own */
	SYMPTOM_UNEXPLAINED = 1 << 18, /* nothing ties the failure to a path */
	SYMPTOM_LATE = 1 << 19,	       /* the same paths had worked */
};

/*
 * Ranks the suspects for @set in the finding, says which of the usual ones the evidence rules out,
 * and takes the finding's action from the first. An empty @set stands for a path that is not known.
 */
void suspects_rank(struct diagnosis *diag, struct finding *finding, struct pair_set set,
		   enum symptom symptom);

/* Whether a register or the IOMMU's mode accounts for the pair being slow. */
bool suspects_explain_slowness(const struct diagnosis *diag, const struct pair *pair);
