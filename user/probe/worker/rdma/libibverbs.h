/* SPDX-License-Identifier: MIT */
/*
 * The part of libibverbs that the loopback uses, declared here so that the tool neither builds nor
 * runs against it. The library's own records are cut off after the last member that is read.
 * tests/gpu holds all of this against verbs.h.
 */
#pragma once

#include "base/util.h"

enum {
	IB_TRANSPORT_INFINIBAND = 0, /* RoCE is this too */
	IB_LINK_ETHERNET = 2,
	IB_PORT_NEEDS_GRH = 1,
	IB_RELIABLE_CONNECTED = 2,

	IB_LOCAL_WRITE = 1,
	IB_REMOTE_WRITE = 2,
	IB_REMOTE_READ = 4,

	IB_RDMA_WRITE = 0,
	IB_RDMA_READ = 4,

	IB_STATE_INIT = 1,
	IB_STATE_RECEIVING = 2,
	IB_STATE_SENDING = 3,

	/* The attributes that each change of state requires. */
	IB_FOR_INIT = 0x39,
	IB_FOR_RECEIVING = 0x129181,
	IB_FOR_SENDING = 0x12e01,
};

struct ib_pd;
struct ib_cq;

struct ib_device {
	void *unused[2];
	int node_type, transport_type;
	char name[64];
};

struct ib_mr {
	void *context, *pd, *address;
	size_t length;
	uint32_t handle, lkey, rkey;
};

struct ib_qp {
	void *unused[6];
	uint32_t handle, number;
};

struct ib_port {
	unsigned int state, max_mtu, active_mtu;
	int gid_count;
	uint8_t unused[18];
	uint16_t lid;
	uint8_t more_unused[10];
	uint8_t link_layer, flags;
	uint16_t capabilities;
};

struct ib_gid {
	_Alignas(8) uint8_t bytes[16];
};

struct ib_path {
	struct ib_gid gid;
	uint32_t flow_label;
	uint8_t source_gid_index, hop_limit, unused[2];
	uint16_t lid;
	uint8_t more_unused[3];
	uint8_t is_global, port;
};

struct ib_capacity {
	uint32_t sends, receives, send_pieces, receive_pieces, inline_bytes;
};

struct ib_qp_request {
	void *context;
	struct ib_cq *send_cq, *receive_cq;
	void *shared_queue;
	struct ib_capacity capacity;
	unsigned int type;
	int signal_all;
};

struct ib_qp_change {
	unsigned int state, current_state, mtu, migration;
	uint32_t qkey, receive_psn, send_psn, remote_number;
	unsigned int access;
	struct ib_capacity capacity;
	struct ib_path path, other_path;
	uint8_t unused[6];
	uint8_t reads_out, reads_in, rnr_timer, port, timeout, retries, rnr_retries;
	uint32_t rate_limit;
};

struct ib_piece {
	uint64_t address;
	uint32_t length, lkey;
};

struct ib_send {
	uint64_t id;
	struct ib_send *next;
	struct ib_piece *pieces;
	int piece_count;
	unsigned int opcode, flags;
	uint64_t remote_address;
	uint32_t rkey;
	uint8_t unused[76];
};

struct ib_completion {
	uint64_t id;
	unsigned int status, opcode;
	uint32_t vendor_error;
	uint8_t unused[28];
};

/* The library exports neither call: programs reach the provider's own through the context. */
struct ib_context {
	void *unused[12];
	int (*poll_cq)(struct ib_cq *cq, int count, struct ib_completion *completions);
	void *more_unused[13];
	int (*post_send)(struct ib_qp *qp, struct ib_send *send, struct ib_send **refused);
};

/* clang-format off */
#define LIBIBVERBS_CALLS(X) \
	X(struct ib_pd *, ibv_alloc_pd, struct ib_context *context) \
	X(int, ibv_close_device, struct ib_context *context) \
	X(struct ib_cq *, ibv_create_cq, struct ib_context *context, int size, void *own, \
	  void *channel, int vector) \
	X(struct ib_qp *, ibv_create_qp, struct ib_pd *pd, struct ib_qp_request *request) \
	X(int, ibv_dealloc_pd, struct ib_pd *pd) \
	X(int, ibv_dereg_mr, struct ib_mr *mr) \
	X(int, ibv_destroy_cq, struct ib_cq *cq) \
	X(int, ibv_destroy_qp, struct ib_qp *qp) \
	X(void, ibv_free_device_list, struct ib_device **list) \
	X(struct ib_device **, ibv_get_device_list, int *count) \
	X(int, ibv_modify_qp, struct ib_qp *qp, struct ib_qp_change *change, int which) \
	X(struct ib_context *, ibv_open_device, struct ib_device *device) \
	X(int, ibv_query_gid, struct ib_context *context, uint8_t port, int index, \
	  struct ib_gid *gid) \
	X(int, ibv_query_port, struct ib_context *context, uint8_t port, struct ib_port *facts) \
	X(struct ib_mr *, ibv_reg_mr, struct ib_pd *pd, void *address, size_t length, int access) \
	X(const char *, ibv_wc_status_str, unsigned int status)

/* Since rdma-core 34. */
#define LIBIBVERBS_NEWER_CALLS(X) \
	X(struct ib_mr *, ibv_reg_dmabuf_mr, struct ib_pd *pd, uint64_t offset, size_t length, \
	  uint64_t address, int fd, int access)

struct libibverbs {
#define VERB(type, name, ...) type (*(name))(__VA_ARGS__);
	LIBIBVERBS_CALLS(VERB)
	LIBIBVERBS_NEWER_CALLS(VERB)
#undef VERB
};
/* clang-format on */

extern struct libibverbs libibverbs;

/* False if the library or one of its calls is missing. A newer call that is missing is NULL. */
bool libibverbs_load(void);
