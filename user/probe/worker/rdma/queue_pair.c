// SPDX-License-Identifier: MIT
#include <errno.h>
#include <stdio.h>
#include <unistd.h>

#include "probe/worker/rdma/queue_pair.h"

#define QUEUE_DEPTH 4
#define ACK_TIMEOUT 14 /* 4.096 microseconds times two to this power: 67 ms */
#define RETRIES 7
#define POLL_MICROSECONDS 100

bool loopback_end(struct loopback_order *order, enum outcome outcome, const char *format, ...)
{
	va_list args;

	order->outcome = outcome;
	va_start(args, format);
	vsnprintf(order->text, sizeof(order->text), format, args);
	va_end(args);
	return false;
}

static bool call_failed(const struct queue_pair *pair, const char *call, int error)
{
	return loopback_end(pair->order, OUTCOME_FAILED, "%s: %s", call, strerror(error));
}

/* What stops the test here stops every other program too, and is no fault of P2P. */
static bool waive(const struct queue_pair *pair, const char *reason)
{
	pair->order->waived = true;
	return loopback_end(pair->order, OUTCOME_UNTESTED, "%s", reason);
}

static bool open_device(struct queue_pair *pair, struct ib_device *device)
{
	if (!device)
		return waive(
			pair,
			"libibverbs lists no such device: its provider or /dev/infiniband is missing");
	if (device->transport_type != IB_TRANSPORT_INFINIBAND)
		return waive(pair,
			     "only InfiniBand and RoCE let a queue pair be connected to itself");
	pair->context = libibverbs.ibv_open_device(device);
	if (!pair->context && (errno == EACCES || errno == EPERM || errno == ENOENT))
		return waive(pair, "this user may not open the adapter in /dev/infiniband");
	return pair->context || call_failed(pair, "ibv_open_device", errno);
}

static bool find_device(struct queue_pair *pair)
{
	struct ib_device **list, *found = NULL;
	int count = 0;
	bool opened;

	if (!libibverbs_load())
		return waive(pair, "libibverbs.so.1 is not installed");
	list = libibverbs.ibv_get_device_list(&count);
	for_each(device, list, count)
		if (streq((*device)->name, pair->order->device))
			found = *device;
	opened = open_device(pair, found);
	if (list)
		libibverbs.ibv_free_device_list(list);
	return opened;
}

/* Queues are locked memory, like the buffers. */
static bool creation_failed(const struct queue_pair *pair, const char *call)
{
	if (errno == EOPNOTSUPP)
		return waive(pair, "the adapter has no reliable queue pairs");
	if (errno == ENOMEM)
		return loopback_end(pair->order, OUTCOME_UNTESTED, LOOPBACK_NO_LOCKED_MEMORY);
	return call_failed(pair, call, errno);
}

static bool create(struct queue_pair *pair)
{
	struct ib_qp_request request = {
		.capacity = { QUEUE_DEPTH, QUEUE_DEPTH, 1, 1 },
		.type = IB_RELIABLE_CONNECTED,
		.signal_all = true,
	};

	pair->pd = libibverbs.ibv_alloc_pd(pair->context);
	if (!pair->pd)
		return creation_failed(pair, "ibv_alloc_pd");
	pair->cq = libibverbs.ibv_create_cq(pair->context, QUEUE_DEPTH, NULL, NULL, 0);
	if (!pair->cq)
		return creation_failed(pair, "ibv_create_cq");
	request.send_cq = request.receive_cq = pair->cq;
	pair->qp = libibverbs.ibv_create_qp(pair->pd, &request);
	return pair->qp || creation_failed(pair, "ibv_create_qp");
}

static bool is_ipv4(const struct ib_gid *gid)
{
	static const uint8_t prefix[12] = { [10] = 0xff, 0xff };

	return memcmp(gid->bytes, prefix, sizeof(prefix)) == 0;
}

/* The first GID, unless one is an IPv4 address. Of those the last, as RoCE v2 follows v1. */
static bool find_gid(const struct queue_pair *pair, const struct ib_port *port,
		     struct ib_path *path)
{
	for (int index = 0; index < port->gid_count && index <= UINT8_MAX; index++) {
		struct ib_gid gid = {};

		if (libibverbs.ibv_query_gid(pair->context, path->port, index, &gid) ||
		    is_zero(&gid, sizeof(gid)) || (path->is_global && !is_ipv4(&gid)))
			continue;
		path->gid = gid;
		path->source_gid_index = index;
		path->hop_limit = 1;
		path->is_global = true;
	}
	return path->is_global || waive(pair, "its port has no address in this network namespace");
}

static bool modify(const struct queue_pair *pair, struct ib_qp_change *change, unsigned int state,
		   int which)
{
	int error;

	change->state = state;
	error = libibverbs.ibv_modify_qp(pair->qp, change, which);
	return !error || call_failed(pair, "ibv_modify_qp", error);
}

static bool connect_to_itself(const struct queue_pair *pair)
{
	struct ib_qp_change change = {
		.remote_number = pair->qp->number,
		.access = QUEUE_PAIR_ACCESS,
		.path.port = pair->order->port,
		.reads_out = 1,
		.reads_in = 1,
		.port = pair->order->port,
		.timeout = ACK_TIMEOUT,
		.retries = RETRIES,
	};
	struct ib_port port = {};
	int error = libibverbs.ibv_query_port(pair->context, change.port, &port);

	if (error)
		return call_failed(pair, "ibv_query_port", error);
	change.mtu = port.active_mtu;
	change.path.lid = port.lid;
	if ((port.link_layer == IB_LINK_ETHERNET || (port.flags & IB_PORT_NEEDS_GRH)) &&
	    !find_gid(pair, &port, &change.path))
		return false;
	return modify(pair, &change, IB_STATE_INIT, IB_FOR_INIT) &&
	       modify(pair, &change, IB_STATE_RECEIVING, IB_FOR_RECEIVING) &&
	       modify(pair, &change, IB_STATE_SENDING, IB_FOR_SENDING);
}

bool queue_pair_open(struct queue_pair *pair)
{
	return find_device(pair) && create(pair) && connect_to_itself(pair);
}

void queue_pair_close(struct queue_pair *pair)
{
	if (pair->qp)
		libibverbs.ibv_destroy_qp(pair->qp);
	if (pair->cq)
		libibverbs.ibv_destroy_cq(pair->cq);
	if (pair->pd)
		libibverbs.ibv_dealloc_pd(pair->pd);
	if (pair->context)
		libibverbs.ibv_close_device(pair->context);
}

bool queue_pair_run(const struct queue_pair *pair, unsigned int opcode, struct region local,
		    struct region remote, size_t size)
{
	struct ib_piece piece = { local.base, size, local.mr->lkey };
	struct ib_send *refused, send = {
		.pieces = &piece,
		.piece_count = 1,
		.opcode = opcode,
		.remote_address = remote.base,
		.rkey = remote.mr->rkey,
	};
	struct ib_completion completion = {};
	int error = pair->context->post_send(pair->qp, &send, &refused), count;

	if (error)
		return call_failed(pair, "ibv_post_send", error);
	while (!(count = pair->context->poll_cq(pair->cq, 1, &completion)))
		usleep(POLL_MICROSECONDS);
	if (count < 0)
		return call_failed(pair, "ibv_poll_cq", EIO);
	if (!completion.status)
		return true;
	pair->order->status = completion.status;
	pair->order->vendor_error = completion.vendor_error;
	return loopback_end(pair->order, OUTCOME_FAILED,
			    "completion status %u (%s), vendor error %u", completion.status,
			    libibverbs.ibv_wc_status_str(completion.status),
			    completion.vendor_error);
}
