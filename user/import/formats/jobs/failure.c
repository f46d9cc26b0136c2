// SPDX-License-Identifier: MIT
#include "import/formats/jobs/failure.h"
#include "decode/cuda_error.h"
#include "import/join/roster.h"

/* From enum ibv_wc_status. */
static const struct {
	enum incident_kind kind;
	const char *name;
} completions[] = {
	[1] = { INCIDENT_RDMA_FLUSHED, "a local length error" },
	[2] = { INCIDENT_RDMA_FLUSHED, "a local operation error" },
	[4] = { INCIDENT_RDMA_PROTECTION, "a local protection error" },
	[5] = { INCIDENT_RDMA_FLUSHED, "flushed, so the first error is elsewhere" },
	[8] = { INCIDENT_RDMA_PROTECTION, "a local access error" },
	[9] = { INCIDENT_RDMA_RETRIES, "a request that the other side found invalid" },
	[10] = { INCIDENT_RDMA_PROTECTION, "an access error on the other side" },
	[11] = { INCIDENT_RDMA_PROTECTION, "an operation error on the other side" },
	[12] = { INCIDENT_RDMA_RETRIES, "retries exceeded" },
	[13] = { INCIDENT_RDMA_RETRIES, "the receiver was never ready" },
};

int failure_of_rdma(struct import *import, const char *tool, uint32_t status, struct place place)
{
	_cleanup_(pool_release) struct pool pool = {};
	struct incident incident = { tool, OUTCOME_FAILED, .kind = INCIDENT_RDMA_FLUSHED };

	incident.detail = pool_printf(&pool, "a transfer completed with status %u", status);
	if (status < ARRAY_SIZE(completions) && completions[status].name) {
		incident.kind = completions[status].kind;
		incident.detail =
			pool_printf(&pool, "%s: %s", incident.detail, completions[status].name);
	}
	return taken(import_incident(import, incident, place));
}

int failure_of_cuda(struct import *import, const char *tool, const char *text, struct place place)
{
	_cleanup_(pool_release) struct pool pool = {};
	const struct cuda_error *error = cuda_error_in(text);
	struct incident incident = { tool, OUTCOME_FAILED, "it met a CUDA error" };

	if (error) {
		incident.outcome = error->outcome;
		incident.detail = pool_printf(&pool, "it met %s (%u)", error->name, error->code);
	}
	if (error && error->code == CUDA_ERROR_SYSTEM_NOT_READY)
		incident.kind = INCIDENT_FABRIC;
	return taken(import_incident(import, incident, place));
}

/* "with error 4,", "with status=12 " and "with status=IBV_WC_RETRY_EXC_ERR(12) " have all been
 * used. */
static const char *scan_status(const char *text, uint32_t *status)
{
	const char *rest = scan_until(text, "with error ");

	if (scan_uint(rest, status))
		return rest;
	rest = scan_until(text, "status=");
	return rest ? scan_uint(rest + strcspn(rest, "0123456789"), status) : NULL;
}

int failure_of_nccl(struct import *import, const char *message, struct place place)
{
	static const struct {
		const char *words;
		struct incident incident;
	} known[] = {
		/* clang-format off */
		{ "Unable to register memory (type = 2)",
		  { "NCCL", OUTCOME_FAILED, "libfabric could not register GPU memory", INCIDENT_RDMA_REGISTER } },
		{ "ibv_reg_dmabuf_mr failed",
		  { "NCCL", OUTCOME_FAILED, "memory could not be registered by dma-buf", INCIDENT_RDMA_REGISTER } },
		{ "ibv_reg_mr",
		  { "NCCL", OUTCOME_FAILED, "memory could not be registered", INCIDENT_RDMA_REGISTER } },
		{ "local access violation",
		  { "NCCL", OUTCOME_FAILED, "an adapter reported an access violation", INCIDENT_RDMA_PROTECTION } },
		{ "Failed to bind NVLink SHARP",
		  { "NCCL", OUTCOME_FAILED, "NVLink multicast (NVLS) could not be set up", INCIDENT_FABRIC } },
		{ "MNNVL (cliqueSize",
		  { "NCCL", OUTCOME_FAILED, "NVLink between hosts (MNNVL) does not work", INCIDENT_FABRIC } },
		{ "P2P is disabled between NVLINK connected",
		  { "NCCL", OUTCOME_FAILED, "P2P is off between GPUs that NVLink joins" } },
		{ "failed to peer with device",
		  { "NCCL", OUTCOME_MAP_FAILED, "it could not enable peer access" } },
		{ "failed to open CUDA IPC handle",
		  { "NCCL", OUTCOME_MAP_FAILED, "it could not open a peer's memory" } },
		/* clang-format on */
	};
	uint32_t status = 0;

	if (scan_status(scan_until(message, "Got completion "), &status))
		return failure_of_rdma(import, "NCCL", status, place);
	for_each(each, known, ARRAY_SIZE(known))
		if (strstr(message, each->words))
			return taken(import_incident(import, each->incident, place));
	if (!strstr(message, "Cuda failure") && !strstr(message, "CUDA failure"))
		return 0;
	/* Multicast is the only use that NCCL has for the switches' own setup. */
	if (strstr(message, "nvls.cc:") && !strstr(message, "out of memory"))
		return failure_of_nccl(import, "Failed to bind NVLink SHARP", place);
	return failure_of_cuda(import, "NCCL", message, place);
}
