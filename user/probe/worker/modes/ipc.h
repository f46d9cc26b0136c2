/* SPDX-License-Identifier: MIT */
/*
 * Memory shared between processes, as NCCL and vLLM share it. A second process owns the memory,
 * and fills and checks it when it is asked to. The worker maps it, and writes and reads it.
 */
#pragma once

#include "probe/worker/buffer.h"

#define SHARED_BYTES (4 * MIB) /* VMM takes multiples of 2 MiB */

enum ipc_request {
	IPC_OPEN,   /* the GPU, unless it is open */
	IPC_EXPORT, /* a new allocation on it */
	IPC_FILL,
	IPC_POISON,
	IPC_CHECK,
	IPC_FREE,
};

/* It goes to the owner, and comes back with the answer filled in. */
struct ipc_message {
	enum ipc_request request;
	int slot;
	enum handle handle;
	uint64_t seed;

	struct cu_error error;
	struct tally tally;
	cu_ipc_handle cuda_ipc;
	int descriptor; /* of a VMM allocation, as the receiving process knows it; else -1 */
};

/* A shared allocation, as either process has it. */
struct mapping {
	cu_pointer base;
	cu_vmm_handle vmm; /* 0 for CUDA IPC */
};

/* ipc.c, in the worker. */

/* CUDA does not survive a fork, so this comes before it is loaded. True in the new process. */
bool ipc_fork_owner(void);
void ipc_run(struct mailbox *mailbox);
void ipc_end_owner(void);

/* ipc.c, in both. These are false once the other process has gone. */
bool ipc_send(const struct ipc_message *message);
bool ipc_receive(struct ipc_message *message);

/* Gives @mapping's VMM allocation an address at which @device can use it. */
void vmm_map(struct mapping *mapping, const struct device *device);
void vmm_release(const struct mapping *mapping);

/* ipc_owner.c. Answers until the worker has gone. */
void ipc_serve_as_owner(const struct mailbox *shared);
