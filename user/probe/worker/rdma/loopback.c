// SPDX-License-Identifier: MIT
/*
 * The adapter reads the GPU's memory and then writes it, each by an RDMA write to itself, as NCCL
 * moves its data. The same transfers between two buffers of the host come first, as the control.
 */
#include <errno.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

#include "probe/worker/rdma/loopback.h"
#include "probe/worker/rdma/queue_pair.h"

/* First little, in case it lands in the wrong memory; and in all less than 8 MiB of `ulimit -l`. */
static const size_t sizes[] = { 16 * KIB, MIB };
#define BUFFER_BYTES MIB

struct end {
	struct buffer buffer;
	struct region region;
};

int buffer_export_dma_buf(const struct buffer *buffer, struct cu_error *error)
{
	int descriptor = -1;

	device_enter(buffer->owner);
	if (libcuda.cuMemGetHandleForAddressRange)
		CU(cuMemGetHandleForAddressRange, &descriptor, buffer->base, buffer->size,
		   CU_RANGE_DMA_BUF, 0);
	else
		cu_fail(CU_UNKNOWN, "this driver is older than CUDA 11.7");
	*error = cu_recover();
	return error->code ? -1 : descriptor;
}

static struct ib_mr *register_address(const struct queue_pair *pair, const struct buffer *buffer)
{
	return libibverbs.ibv_reg_mr(pair->pd, (void *)(uintptr_t)buffer->base, buffer->size,
				     QUEUE_PAIR_ACCESS);
}

static struct ib_mr *register_dma_buf(const struct queue_pair *pair, const struct buffer *buffer,
				      struct cu_error *error)
{
	int descriptor = buffer_export_dma_buf(buffer, error);
	struct ib_mr *mr = NULL;

	if (descriptor < 0)
		return NULL;
	errno = ENOSYS;
	if (libibverbs.ibv_reg_dmabuf_mr)
		mr = libibverbs.ibv_reg_dmabuf_mr(pair->pd, 0, buffer->size, buffer->base,
						  descriptor, QUEUE_PAIR_ACCESS);
	if (!mr)
		snprintf(error->text, sizeof(error->text), "ibv_reg_dmabuf_mr: %s",
			 strerror(errno));
	close(descriptor);
	return mr;
}

/* In NCCL's order. nvidia-peermem makes the plain call work on a GPU's address. */
static bool register_gpu(const struct queue_pair *pair, struct end *gpu)
{
	struct loopback_order *order = pair->order;
	struct cu_error error;

	gpu->region =
		(struct region){ register_dma_buf(pair, &gpu->buffer, &error), gpu->buffer.base };
	if (gpu->region.mr) {
		order->registration = REGISTERED_DMA_BUF;
		return true;
	}
	gpu->region.mr = register_address(pair, &gpu->buffer);
	if (!gpu->region.mr)
		return loopback_end(order, OUTCOME_FAILED,
				    "by dma-buf, %s; by nvidia-peermem, ibv_reg_mr: %s", error.text,
				    strerror(errno));
	order->registration = REGISTERED_PEERMEM;
	return true;
}

static bool register_host(const struct queue_pair *pair, struct end *host)
{
	host->region = (struct region){ register_address(pair, &host->buffer), host->buffer.base };
	if (host->region.mr)
		return true;
	if (errno == ENOMEM || errno == EPERM)
		return loopback_end(pair->order, OUTCOME_UNTESTED, LOOPBACK_NO_LOCKED_MEMORY);
	return loopback_end(pair->order, OUTCOME_FAILED, "ibv_reg_mr: %s", strerror(errno));
}

static bool move(const struct queue_pair *pair, const struct end *from, const struct end *to,
		 size_t size)
{
	struct buffer source = from->buffer, sink = to->buffer;
	struct loopback_order *order = pair->order;
	uint64_t seed = pattern_new_seed();

	source.size = sink.size = size;
	buffer_fill(&source, seed);
	buffer_poison(&sink, seed);
	if (cu_last_error.code ||
	    !queue_pair_run(pair, IB_RDMA_WRITE, from->region, to->region, size))
		return false;
	/* The completion goes to the host, and may pass writes to a GPU. A read cannot. */
	if (sink.owner &&
	    !queue_pair_run(pair, IB_RDMA_READ, from->region, to->region, sizeof(uint64_t)))
		return false;
	if (transfer_judge(&order->transfer, buffer_check(&sink, seed), size / sizeof(uint64_t)))
		return true;
	order->outcome = OUTCOME_LOST;
	return false;
}

static void enter_stage(struct loopback_order *order, enum loopback_stage stage, const char *doing)
{
	order->stage = stage;
	worker_note(doing);
}

static bool run_stages(struct queue_pair *pair, struct end *host, struct end *control,
		       struct end *gpu)
{
	struct loopback_order *order = pair->order;

	enter_stage(order, LOOPBACK_CONTROL, "connecting a queue pair");
	if (!queue_pair_open(pair) || !register_host(pair, host) || !register_host(pair, control))
		return false;
	for_each(size, sizes, ARRAY_SIZE(sizes)) {
		worker_note("moving data");
		if (!move(pair, host, control, *size))
			return false;
	}
	enter_stage(order, LOOPBACK_REGISTERING, "registering memory");
	if (!register_gpu(pair, gpu))
		return false;
	for_each(size, sizes, ARRAY_SIZE(sizes)) {
		enter_stage(order, LOOPBACK_READING, "moving data");
		if (!move(pair, gpu, host, *size))
			return false;
		enter_stage(order, LOOPBACK_WRITING, "moving data");
		if (!move(pair, host, gpu, *size))
			return false;
	}
	return true;
}

void loopback_run(struct mailbox *mailbox)
{
	struct queue_pair pair = { &mailbox->loopback };
	struct device *device = device_at(mailbox->loopback.gpu);
	char *memory = mmap(NULL, 2 * BUFFER_BYTES, PROT_READ | PROT_WRITE,
			    MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	struct end ends[] = {
		{ { NULL, (uintptr_t)memory, BUFFER_BYTES } },
		{ { NULL, (uintptr_t)memory + BUFFER_BYTES, BUFFER_BYTES } },
		{ { device, device->memory.base, BUFFER_BYTES } },
	};

	if (memory == MAP_FAILED) {
		loopback_end(pair.order, OUTCOME_UNTESTED, "the host has no memory to spare");
		return;
	}
	if (run_stages(&pair, &ends[0], &ends[1], &ends[2]))
		pair.order->outcome = OUTCOME_PASSED;
	for_each(end, ends, ARRAY_SIZE(ends))
		if (end->region.mr)
			libibverbs.ibv_dereg_mr(end->region.mr);
	queue_pair_close(&pair);
	munmap(memory, 2 * BUFFER_BYTES);
}
