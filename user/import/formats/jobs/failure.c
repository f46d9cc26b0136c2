// SPDX-License-Identifier: MIT
#include "decode/cuda_error.h"
#include "import/formats/jobs/failure.h"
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

/* CUDA says these to a process that is ending, and to one that asks twice. */
static bool is_harmless(const char *text)
{
	return strstr(text, "driver shutting down") || strstr(text, "context is destroyed") ||
	       strstr(text, "peer access is already enabled");
}

int failure_of_cuda(struct import *import, const char *tool, const char *text, struct place place)
{
	_cleanup_(pool_release) struct pool pool = {};
	const struct cuda_error *error = cuda_error_in(text);
	struct incident incident = { tool, OUTCOME_FAILED,
				     "it met a CUDA error that is no sign of a faulty path",
				     INCIDENT_UNEXPLAINED };

	if (is_harmless(text))
		return TAKEN;
	if (!error)
		return taken(import_incident(import, incident, place));
	incident =
		(struct incident){ tool, error->outcome,
				   pool_printf(&pool, "it met %s (%u)", error->name, error->code) };
	if (error->code == CUDA_ERROR_SYSTEM_NOT_READY)
		incident.kind = INCIDENT_FABRIC;
	else if (error->code == CUDA_ERROR_PEER_ACCESS_UNSUPPORTED)
		incident.kind = INCIDENT_PEER_REFUSED;
	else if (!outcome_is_failure(error->outcome))
		incident.kind = INCIDENT_ELSEWHERE;
	return taken(import_incident(import, incident, place));
}

/*
 * "with error 4,", "with status=12 " and "with status=IBV_WC_RETRY_EXC_ERR(12) " have all been
 * used.
 */
static const char *scan_status(const char *text, uint32_t *status)
{
	const char *rest = scan_until(text, "with error ");

	if (scan_uint(rest, status))
		return rest;
	rest = scan_until(text, "status=");
	return rest ? scan_uint(rest + strcspn(rest, "0123456789"), status) : NULL;
}

#define NO_SHM "it could not use /dev/shm, which in a container is often too small"
#define NO_SOCKET "it could not reach another rank by TCP; see NCCL_SOCKET_IFNAME and the firewall"

/* The first row whose words are all in a message applies. */
static const struct warning {
	const char *words, *further;
	enum incident_kind kind;
	enum outcome outcome;
	const char *detail;
} warnings[] = {
	/* clang-format off */
	{ "Unable to register memory (type = 2)", "", INCIDENT_RDMA_REGISTER, OUTCOME_FAILED,
	  "libfabric could not register GPU memory" },
	{ "ibv_reg_", "Cannot allocate memory", INCIDENT_RDMA_PINNING, OUTCOME_FAILED,
	  "registering memory failed with ENOMEM" },
	{ "ibv_reg_dmabuf_mr failed", "", INCIDENT_RDMA_REGISTER, OUTCOME_FAILED,
	  "ibv_reg_dmabuf_mr() failed" },
	{ "ibv_reg_mr", "", INCIDENT_RDMA_REGISTER, OUTCOME_FAILED, "ibv_reg_mr() failed" },
	{ "local access violation", "", INCIDENT_RDMA_PROTECTION, OUTCOME_FAILED,
	  "an adapter reported an access violation" },
	{ "catastrophic error", "async", INCIDENT_RDMA_RETRIES, OUTCOME_FAILED,
	  "an adapter reported a catastrophic error" },
	{ "invalid request local work queue", "", INCIDENT_RDMA_RETRIES, OUTCOME_FAILED,
	  "an adapter was sent a request that it found invalid" },
	{ "NET/OFI Request", "completed with error", INCIDENT_RDMA_RETRIES, OUTCOME_FAILED,
	  "a request to libfabric failed" },
	{ "Failed to bind NVLink SHARP", "", INCIDENT_FABRIC, OUTCOME_FAILED,
	  "NVLink multicast (NVLS) could not be set up" },
	{ "MNNVL (cliqueSize", "", INCIDENT_FABRIC, OUTCOME_FAILED,
	  "NVLink between hosts (MNNVL) does not work" },
	{ "P2P is disabled between NVLINK connected", "", INCIDENT_FABRIC, OUTCOME_FAILED,
	  "P2P is off between GPUs that NVLink joins" },
	{ "peer access is not supported", "", INCIDENT_PEER_REFUSED, OUTCOME_MAP_FAILED,
	  "it met CUDA_ERROR_PEER_ACCESS_UNSUPPORTED (217)" },
	{ "peer mapping resources exhausted", "", INCIDENT_ELSEWHERE, OUTCOME_NO_SLOT,
	  "a GPU was asked for more than the eight peers that it can have" },
	{ "failed to peer with device", "", INCIDENT_TEST, OUTCOME_MAP_FAILED,
	  "it could not enable peer access" },
	{ "failed to open CUDA IPC handle", "", INCIDENT_TEST, OUTCOME_MAP_FAILED,
	  "it could not open a peer's memory" },
	{ "shared memory segment", "Error while", INCIDENT_ELSEWHERE, OUTCOME_UNTESTED, NO_SHM },
	{ "/dev/shm/nccl", "fail", INCIDENT_ELSEWHERE, OUTCOME_UNTESTED, NO_SHM },
	{ "posix_fallocate failed", "", INCIDENT_ELSEWHERE, OUTCOME_UNTESTED, NO_SHM },
	{ "ibv_create_", "Cannot allocate memory", INCIDENT_ELSEWHERE, OUTCOME_UNTESTED,
	  "it could not lock host memory for an adapter's queues; see ulimit -l" },
	{ "ibv_modify_qp failed", "", INCIDENT_ELSEWHERE, OUTCOME_UNTESTED,
	  "it could not connect two adapters; see NCCL_IB_HCA and NCCL_IB_GID_INDEX" },
	{ "Duplicate GPU detected", "", INCIDENT_ELSEWHERE, OUTCOME_UNTESTED,
	  "two ranks were given the same GPU" },
	{ "no socket interface found", "", INCIDENT_ELSEWHERE, OUTCOME_UNTESTED, NO_SOCKET },
	{ "onnect to ", " failed", INCIDENT_ELSEWHERE, OUTCOME_UNTESTED, NO_SOCKET },
	{ "socketPollConnect", "", INCIDENT_ELSEWHERE, OUTCOME_UNTESTED, NO_SOCKET },
	/* clang-format on */
};

int failure_of_nccl(struct import *import, const char *message, struct place place)
{
	uint32_t status = 0;

	if (scan_status(scan_until(message, "Got completion "), &status))
		return failure_of_rdma(import, "NCCL", status, place);
	if (is_harmless(message))
		return TAKEN;
	for_each(each, warnings, ARRAY_SIZE(warnings))
		if (strstr(message, each->words) && strstr(message, each->further))
			return taken(import_incident(import,
						     (struct incident){ "NCCL", each->outcome,
									each->detail, each->kind },
						     place));
	if (!strstr(message, "Cuda failure") && !strstr(message, "CUDA failure"))
		return 0;
	/* Multicast is the only use that NCCL has for the switches' own setup. */
	if (strstr(message, "nvls.cc:") && !cuda_error_in(message))
		return failure_of_nccl(import, "Failed to bind NVLink SHARP", place);
	return failure_of_cuda(import, "NCCL", message, place);
}
