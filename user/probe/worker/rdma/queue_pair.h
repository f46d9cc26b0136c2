/* SPDX-License-Identifier: MIT */
/* A reliable queue pair that is connected to itself, so that nothing it sends leaves the host. */
#pragma once

#include "probe/mailbox.h"
#include "probe/worker/rdma/libibverbs.h"

#define QUEUE_PAIR_ACCESS (IB_LOCAL_WRITE | IB_REMOTE_WRITE | IB_REMOTE_READ)

struct queue_pair {
	struct loopback_order *order; /* which takes any failure */
	struct ib_context *context;
	struct ib_pd *pd;
	struct ib_cq *cq;
	struct ib_qp *qp;
};

/* Memory that the adapter may use. */
struct region {
	struct ib_mr *mr;
	uint64_t base;
};

/* Stores how the test ended. Always false. */
bool loopback_end(struct loopback_order *order, enum outcome outcome, const char *format, ...)
	_printf_(3, 4);

/* Opens the device and port that the order names. Close it even after a failure. */
bool queue_pair_open(struct queue_pair *pair);
void queue_pair_close(struct queue_pair *pair);

/* Runs one RDMA operation to its completion. Only the parent's deadline ends a wait. */
bool queue_pair_run(const struct queue_pair *pair, unsigned int opcode, struct region local,
		    struct region remote, size_t size);
