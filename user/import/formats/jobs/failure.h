/* SPDX-License-Identifier: MIT */
/* The failures that NCCL reports, in its own log or through the program that uses it. */
#pragma once

#include "import/reader.h"

/*
 * Records the failure that @message, one of NCCL's warnings, tells of; 0 if it is none that is
 * known.
 */
int failure_of_nccl(struct import *import, const char *message, struct place place);

/* The same for a work completion's @status, as libibverbs numbers them. */
int failure_of_rdma(struct import *import, const char *tool, uint32_t status, struct place place);

/* The same for the CUDA error that @text names or describes. */
int failure_of_cuda(struct import *import, const char *tool, const char *text, struct place place);
