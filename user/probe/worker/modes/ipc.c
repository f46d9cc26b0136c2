// SPDX-License-Identifier: MIT
#include <signal.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "probe/worker/modes/ipc.h"

union rights {
	struct cmsghdr header;
	char bytes[CMSG_SPACE(sizeof(int))];
};

static int other = -1; /* the socket to the other process */
static pid_t owner;

bool ipc_fork_owner(void)
{
	pid_t worker = getpid();
	int ends[2];

	if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) < 0)
		return false;
	owner = fork();
	other = ends[owner == 0];
	close(ends[owner != 0]);
	if (owner)
		return false;
	prctl(PR_SET_PDEATHSIG, SIGKILL);
	if (getppid() != worker)
		_exit(1);
	return true;
}

/* The GPUs must be idle by the time that the tool exits. */
void ipc_end_owner(void)
{
	if (owner <= 0)
		return;
	close(other);
	waitpid(owner, NULL, 0);
}

bool ipc_send(const struct ipc_message *message)
{
	struct iovec part = { (void *)message, sizeof(*message) };
	struct msghdr header = { .msg_iov = &part, .msg_iovlen = 1 };
	union rights rights = {};

	if (message->descriptor >= 0) {
		rights.header.cmsg_len = CMSG_LEN(sizeof(int));
		rights.header.cmsg_level = SOL_SOCKET;
		rights.header.cmsg_type = SCM_RIGHTS;
		memcpy(CMSG_DATA(&rights.header), &message->descriptor, sizeof(int));
		header.msg_control = &rights;
		header.msg_controllen = sizeof(rights);
	}
	return sendmsg(other, &header, MSG_NOSIGNAL) > 0;
}

bool ipc_receive(struct ipc_message *message)
{
	struct iovec part = { message, sizeof(*message) };
	union rights rights = {};
	struct msghdr header = { .msg_iov = &part,
				 .msg_iovlen = 1,
				 .msg_control = &rights,
				 .msg_controllen = sizeof(rights) };

	if (recvmsg(other, &header, 0) <= 0)
		return false;
	message->descriptor = -1;
	if (CMSG_FIRSTHDR(&header))
		memcpy(&message->descriptor, CMSG_DATA(&rights.header), sizeof(int));
	return true;
}

void vmm_map(struct mapping *mapping, const struct device *device)
{
	const cu_vmm_access access = { CU_VMM_DEVICE, device->handle, CU_VMM_READ_WRITE };

	CU(cuMemAddressReserve, &mapping->base, SHARED_BYTES, 0, 0, 0);
	CU(cuMemMap, mapping->base, SHARED_BYTES, 0, mapping->vmm, 0);
	CU(cuMemSetAccess, mapping->base, SHARED_BYTES, &access, 1);
}

/* It may have been made only in part, so errors mean nothing here. */
void vmm_release(const struct mapping *mapping)
{
	if (mapping->base) {
		libcuda.cuMemUnmap(mapping->base, SHARED_BYTES);
		libcuda.cuMemAddressFree(mapping->base, SHARED_BYTES);
	}
	libcuda.cuMemRelease(mapping->vmm);
}

/* The owner's failure becomes this thread's. */
static struct ipc_message ask(const struct mailbox *mailbox, enum ipc_request request,
			      uint64_t seed)
{
	struct ipc_message message = { request, mailbox->transfers->to, mailbox->method.handle,
				       seed, .descriptor = -1 };

	worker_note("waiting for the process that owns the memory");
	if (!ipc_send(&message) || !ipc_receive(&message))
		cu_fail(CU_UNKNOWN, "the second process has gone");
	else if (message.error.code)
		cu_fail(message.error.code, "%s", message.error.text);
	return message;
}

static struct mapping import(const struct device *device, const struct ipc_message *exported)
{
	struct mapping mapping = {};

	worker_note("mapping another process's memory");
	device_enter(device);
	if (exported->handle == HANDLE_CUDA_IPC)
		CU(cuIpcOpenMemHandle_v2, &mapping.base, exported->cuda_ipc,
		   CU_IPC_ENABLE_PEER_ACCESS);
	else if (CU(cuMemImportFromShareableHandle, &mapping.vmm,
		    (void *)(intptr_t)exported->descriptor, CU_VMM_DESCRIPTOR))
		vmm_map(&mapping, device);
	return mapping;
}

static void unmap(const struct device *device, struct mapping mapping)
{
	device_enter(device);
	if (mapping.vmm)
		vmm_release(&mapping);
	else if (mapping.base)
		libcuda.cuIpcCloseMemHandle(mapping.base);
}

static bool move(const struct mailbox *mailbox, struct transfer *transfer, cu_pointer far)
{
	struct device *actor = device_at(transfer->from);
	const struct buffer near = { actor, actor->memory.base, SHARED_BYTES };
	uint64_t seed = pattern_new_seed();
	struct tally tally;

	if (transfer->op == OP_WRITE) {
		buffer_fill(&near, seed);
		ask(mailbox, IPC_POISON, seed);
		device_copy(actor, actor->multiprocessors, actor->stream, far, near.base, near.size,
			    1);
	} else {
		ask(mailbox, IPC_FILL, seed);
		buffer_poison(&near, seed);
		device_copy(actor, actor->multiprocessors, actor->stream, near.base, far, near.size,
			    1);
	}
	worker_note("moving data");
	device_wait(actor, actor->stream);
	if (transfer->op == OP_WRITE)
		tally = ask(mailbox, IPC_CHECK, seed).tally;
	else
		tally = buffer_check(&near, seed);
	return transfer_judge(transfer, tally, SHARED_BYTES / sizeof(uint64_t));
}

/* No path is involved on the memory's own GPU, so a failure there is the system's refusal. */
static void explain_failure(struct transfer *transfer, const struct ipc_message *exported,
			    struct cu_error error)
{
	const struct device *home = device_at(transfer->to);
	struct mapping mapping = import(home, exported);

	transfer->share_error = cu_recover();
	if (!transfer->share_error.code)
		transfer->map_error = error;
	unmap(home, mapping);
}

static void use(struct mailbox *mailbox, const struct ipc_message *exported)
{
	const struct device *actor = device_at(mailbox->transfers->from);
	struct mapping mapping = import(actor, exported);
	struct cu_error error = cu_recover();

	for_each(transfer, mailbox->transfers, mailbox->transfer_count)
		if (error.code || !move(mailbox, transfer, mapping.base))
			break;
	unmap(actor, mapping);
	if (error.code)
		explain_failure(mailbox->transfers, exported, error);
}

/* The step's flows are of one pair, and run in turn. */
void ipc_run(struct mailbox *mailbox)
{
	struct transfer *first = mailbox->transfers;
	struct ipc_message exported;

	ask(mailbox, IPC_OPEN, 0);
	first->owner_error = cu_recover();
	if (first->owner_error.code)
		return;
	exported = ask(mailbox, IPC_EXPORT, 0);
	if (exported.error.code == CU_OUT_OF_MEMORY)
		first->owner_error = cu_recover();
	else if (exported.error.code)
		first->share_error = cu_recover();
	else if (!cu_last_error.code)
		use(mailbox, &exported);
	if (exported.descriptor >= 0)
		close(exported.descriptor);
	ask(mailbox, IPC_FREE, 0);
}
