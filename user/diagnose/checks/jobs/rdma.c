// SPDX-License-Identifier: MIT
/* What other programs say of GPUDirect RDMA and GPUDirect Storage. */
#include "decode/product.h"
#include "diagnose/checks.h"
#include "diagnose/suspects.h"

static bool adapter_acts(const struct diagnosis *diag, const struct pair *pair)
{
	return pair->from->kind == ENDPOINT_ADAPTER;
}

static bool drive_acts(const struct diagnosis *diag, const struct pair *pair)
{
	return pair->from->kind == ENDPOINT_DRIVE;
}

/* The gravest comes first, since the others may follow from it. */
void check_rdma_incidents(struct diagnosis *diag)
{
	static const struct {
		enum incident_kind kind;
		enum symptom symptom;
		const char *what;
	} kinds[] = {
		{ INCIDENT_RDMA_PROTECTION, SYMPTOM_RDMA_PROTECTION,
		  "RDMA transfers failed with a protection or access error" },
		{ INCIDENT_RDMA_REGISTER, SYMPTOM_RDMA_REGISTER,
		  "memory could not be registered for RDMA" },
		{ INCIDENT_RDMA_PINNING, SYMPTOM_RDMA_PINNING,
		  "memory could not be registered for RDMA" },
		{ INCIDENT_RDMA_RETRIES, SYMPTOM_RDMA_RETRIES,
		  "the network or an adapter failed RDMA transfers" },
		{ INCIDENT_RDMA_FLUSHED, SYMPTOM_RDMA_PROTECTION, "RDMA transfers failed" },
	};
	const struct job *job = &diag->snap->system.job;
	struct finding *finding = NULL;
	enum symptom symptom = 0;

	for_each(kind, kinds, ARRAY_SIZE(kinds))
		for_each(incident, job->incidents, INCIDENT_MAX) {
			if (!incident->tool || incident->kind != kind->kind)
				continue;
			if (!finding) {
				finding = finding_add(diag, FINDING_RDMA_FAILED, "%s, in %s.",
						      kind->what, incident->tool);
				symptom = kind->symptom;
			}
			finding_evidence(diag, finding, "%s",
					 incident->detail ? incident->detail : "it failed");
		}
	if (finding)
		suspects_rank(diag, finding, pairs_where(diag, adapter_acts), symptom);
}

/* A job on one host has no use for it, and GeForce cards do not have it. */
static bool wants_gdr(const struct snapshot *snap)
{
	const struct job *job = &snap->system.job;

	for_each(gpu, snap->gpus, snap->gpu_count)
		if (product_is_geforce(*gpu))
			return false;
	return job->gdrdma != TRI_YES && job->multi_node != TRI_NO &&
	       (job->multi_node == TRI_YES || job->ranks > snap->gpu_count);
}

void check_gdr(struct diagnosis *diag)
{
	const struct system *system = &diag->snap->system;
	struct strings adapters = {};
	struct finding *finding;

	for_each(incident, system->job.incidents, INCIDENT_MAX)
		if (incident->tool && incident->kind == INCIDENT_GDR_OFF && incident->detail)
			strings_add(&diag->pool, &adapters, incident->detail);
	if (!adapters.count || !wants_gdr(diag->snap))
		return;
	finding =
		finding_add(diag, FINDING_GDR_OFF, "NCCL has GPUDirect RDMA off for %s%s.",
			    name_list(&diag->pool, &adapters),
			    system->peermem == TRI_YES ? ", though nvidia-peermem is loaded" : "");
	if (system->peermem == TRI_UNKNOWN && system->job.multi_node != TRI_YES)
		finding->severity = SEVERITY_WARNING;
	suspects_rank(diag, finding, pairs_where(diag, adapter_acts), SYMPTOM_RDMA_OFF);
}

void check_gds(struct diagnosis *diag)
{
	const struct job *job = &diag->snap->system.job;
	bool lacks_nvme = job_incident(job, INCIDENT_GDS_OFF);

	if (job->gds_supported)
		finding_add(diag, FINDING_GDS_SUPPORTED,
			    "gdscheck shows a storage driver that supports GPUDirect Storage%s.",
			    lacks_nvme ? ", though NVMe does not" : "");
	else if (lacks_nvme)
		suspects_rank(
			diag,
			finding_add(
				diag, FINDING_GDS_OFF,
				"gdscheck shows NVMe as unsupported, and no other storage as supported."),
			pairs_where(diag, drive_acts), SYMPTOM_STORAGE_OFF);
}

void check_rdma_rate(struct diagnosis *diag)
{
	const struct job *job = &diag->snap->system.job;
	struct finding *finding;

	if (job_incident(job, INCIDENT_NO_CONNECTION) && !job->rdma_gbps)
		finding_add(
			diag, FINDING_NO_RESULT,
			"perftest could not connect to the other side, so no GPU memory was used and P2P is not at fault.")
			->action =
			"Start the server first, and check the address, the port and the GID index.";
	if (job->rdma_host_gbps && !job->rdma_gbps && job_went_well(job))
		finding_add(
			diag, FINDING_NO_RESULT,
			"perftest reached %.1f Gb/s, and nothing shows that it used GPU memory.",
			8 * job->rdma_host_gbps)
			->action = "Run it again with --use_cuda=0 on both sides.";
	if (!job->rdma_gbps)
		return;
	finding = finding_add(
		diag, FINDING_RDMA_RATE,
		"GPUDirect RDMA from CUDA's GPU %u through %s ran at %.1f GB/s, which is %.0f Gb/s.",
		job->rdma_gpu.value, job->rdma_adapter ? job->rdma_adapter : "an adapter",
		job->rdma_gbps, 8 * job->rdma_gbps);
	if (job->rdma_host_gbps)
		finding_evidence(diag, finding, "on host memory it reached %.0f Gb/s",
				 8 * job->rdma_host_gbps);
	if (job->rdma_gbps < job->rdma_host_gbps / 2)
		finding->severity = SEVERITY_WARNING;
	/* The network is then the limit, and there is nothing to explain. */
	if (job->rdma_host_gbps && job->rdma_gbps > 0.9 * job->rdma_host_gbps)
		return;
	suspects_rank(diag, finding, pairs_where(diag, adapter_acts), SYMPTOM_RDMA_SLOWNESS);
}
