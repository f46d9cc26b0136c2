/* SPDX-License-Identifier: MIT */
/*
 * What the output of other programs says of how they fared: NCCL, perftest, gdscheck and the like.
 */
#pragma once

#include "base/pool.h"
#include "model/gpu.h"

#define INCIDENT_MAX 16

/* Of two, the later is the graver. */
enum incident_kind {
	INCIDENT_TEST,		 /* of GPUs with each other; its outcome says how it ended */
	INCIDENT_UNEXPLAINED,	 /* it failed, and gives no cause; any other failure says more */
	INCIDENT_STOPPED,	 /* its output ends where copies between peers begin */
	INCIDENT_ELSEWHERE,	 /* it was stopped by something other than a path, which it names */
	INCIDENT_LATE_HANG,	 /* a collective hung after many had passed */
	INCIDENT_PEER_REFUSED,	 /* CUDA told it that two GPUs cannot be peers */
	INCIDENT_NO_CONNECTION,	 /* it never reached the other host */
	INCIDENT_P2P_CHECK,	 /* a framework's own check found no working P2P */
	INCIDENT_GDR_OFF,	 /* NCCL does without GPUDirect RDMA */
	INCIDENT_GDS_OFF,	 /* no storage driver supports GPUDirect Storage */
	INCIDENT_FABRIC,	 /* NVLink's switches or multicast are not set up */
	INCIDENT_RDMA_FLUSHED,	 /* a request was flushed after an error elsewhere */
	INCIDENT_RDMA_RETRIES,	 /* the other side did not answer */
	INCIDENT_RDMA_PINNING,	 /* registering memory met a limit */
	INCIDENT_RDMA_REGISTER,	 /* GPU memory could not be registered */
	INCIDENT_RDMA_PROTECTION /* an adapter was refused memory that it had been given */
};

/* Something that went wrong in another program, whose output does not say on which pair. */
struct incident {
	const char *tool;
	enum outcome outcome;
	const char *detail; /* in gpupeer's words; the program's own may name a host or a path */
	enum incident_kind kind;
};

struct job {
	uint32_t ranks;	       /* of NCCL's largest communicator */
	enum tri multi_node;   /* it spans hosts */
	enum tri gdrdma;       /* its adapters reach GPU memory */
	bool topology_file;    /* NCCL_TOPO_FILE overrides what NCCL sees */
	double nvlink_gbps;    /* NCCL's own figure for its widest NVLink path */
	double bus_gbps;       /* nccl-tests' best bus bandwidth with large messages */
	enum tri intact;       /* nccl-tests' check of the data */
	bool mixed_runs;       /* the input has several runs, so no result can be tied to one */
	bool gds_supported;    /* gdscheck lists a storage driver that has GPUDirect Storage */
	double rdma_gbps;      /* perftest's best, on GPU memory */
	double rdma_host_gbps; /* and where nothing shows that it used a GPU */
	const char *rdma_adapter;
	struct opt rdma_gpu; /* by CUDA's number */
	struct incident incidents[INCIDENT_MAX];
};

extern const struct field incident_fields[];

/* Keeps a copy of @incident, unless it is known. In a full table, it displaces a lesser one. */
void job_add_incident(struct job *job, struct pool *pool, struct incident incident);

/* Whether no program failed or stopped. */
bool job_went_well(const struct job *job);

/* Of its gravest incident, and 0 if all went well. A first error ranks above its consequences. */
unsigned int job_gravity(const struct job *job);

/* Whether some program met a failure whose cause it names. */
bool job_has_cause(const struct job *job);

/* The first incident of @kind, or NULL. */
const struct incident *job_incident(const struct job *job, enum incident_kind kind);

/*
 * Whether a program stopped for some reason that is no fault of the path, with tests still to run.
 */
static inline bool incident_cut_a_test_short(const struct incident *incident)
{
	return incident->tool && !outcome_is_failure(incident->outcome) &&
	       incident->kind != INCIDENT_GDR_OFF;
}
