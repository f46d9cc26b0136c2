// SPDX-License-Identifier: MIT
/* A simulated libibverbs.so.1, with a device for each adapter of the machine that has a name. */
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>

#include "driver.h"
#include "probe/worker/rdma/libibverbs.h"

#define DECLARE_VERB(type, name, ...) type(name)(__VA_ARGS__);
LIBIBVERBS_CALLS(DECLARE_VERB)
LIBIBVERBS_NEWER_CALLS(DECLARE_VERB)

#define DEVICES_MAX 32
#define QP_NUMBER 0x48
#define LID 7
#define IPV4_V2_INDEX 3
#define PROTECTION_ERROR 4
#define VENDOR_ERROR 81

static struct ib_device devices[DEVICES_MAX];
static const struct function *functions[DEVICES_MAX], *opened;
static unsigned int state, objects;
static struct ib_mr regions[4];
static struct ib_completion completion;
static bool completed, unflushed;

/* The rdma setting of the GPU that holds @address, or else rdma-host. */
static bool suffers(uint64_t address, const char *fault)
{
	const char *value = machine_setting("rdma-host");

	for_each(gpu, gpus, machine.gpu_count)
		if (address - offset_of(address) == base_of(gpu->number))
			value = gpu_setting("rdma", gpu->number);
	return value && strstr(value, fault);
}

static bool is_on_gpu(uint64_t address)
{
	return address >= base_of(0);
}

static void *refuse(int error)
{
	errno = error;
	return NULL;
}

static void *made(void *object)
{
	objects++;
	return object;
}

static int freed(void)
{
	objects--;
	return 0;
}

struct ib_device **ibv_get_device_list(int *count)
{
	static struct ib_device *list[DEVICES_MAX + 1];

	*count = 0;
	for_each(fn, machine.functions, suffers(0, "unlisted") ? 0 : machine.function_count) {
		if (!function_is_adapter(*fn) || !(*fn)->kernel_name || *count == DEVICES_MAX)
			continue;
		snprintf(devices[*count].name, sizeof(devices->name), "%s", (*fn)->kernel_name);
		functions[*count] = *fn;
		list[*count] = &devices[*count];
		++*count;
	}
	return list;
}

void ibv_free_device_list(struct ib_device **list)
{
}

static bool covers(uint32_t key, uint64_t address, size_t size)
{
	const struct ib_mr *mr = &regions[key % ARRAY_SIZE(regions)];

	return address >= (uintptr_t)mr->address &&
	       address + size <= (uintptr_t)mr->address + mr->length;
}

static struct page *page_at(uint64_t address)
{
	return &gpus[(address - base_of(0)) >> OFFSET_BITS].pages[offset_of(address) / PAGE_BYTES];
}

static void copy_page(uint64_t to, uint64_t from, bool zeros)
{
	uint64_t *words = (uint64_t *)from;
	struct page page = {};

	if (!zeros)
		page = is_on_gpu(from) ? *page_at(from) :
					 (struct page){ words[0], words[1] - words[0] };
	if (is_on_gpu(to)) {
		*page_at(to) = page;
		return;
	}
	words = (uint64_t *)to;
	for (size_t i = 0; i < PAGE_BYTES / sizeof(*words); i++)
		words[i] = page.first + i * page.step;
}

static int post_send(struct ib_qp *qp, struct ib_send *send, struct ib_send **refused)
{
	uint64_t from = send->pieces->address, to = send->remote_address;
	uint64_t far = is_on_gpu(from) ? from : to;
	size_t size = send->pieces->length;

	sim_require(state == IB_STATE_SENDING && !completed,
		    "a send on a queue pair that is not ready");
	sim_require(covers(send->pieces->lkey, from, size) && covers(send->rkey, to, size),
		    "RDMA outside a registered region");
	sim_require(unflushed == (send->opcode == IB_RDMA_READ),
		    "no read follows a write to a GPU");
	completion = (struct ib_completion){};
	completed = !suffers(far, "hang");
	unflushed = false;
	if (send->opcode == IB_RDMA_READ)
		return 0;
	sim_log("rdma %s %s %zu", opened->kernel_name,
		is_on_gpu(far) ? far == to ? "writes" : "reads" : "control", size);
	if (suffers(far, "error")) {
		completion = (struct ib_completion){ .status = PROTECTION_ERROR,
						     .vendor_error = VENDOR_ERROR };
		return 0;
	}
	unflushed = is_on_gpu(to);
	for (size_t at = 0; at < size && !(far == to && suffers(far, "lose")); at += PAGE_BYTES)
		copy_page(to + at, from + at, suffers(far, "zeros"));
	return 0;
}

static int poll_cq(struct ib_cq *cq, int count, struct ib_completion *completions)
{
	int found = completed;

	*completions = completion;
	completed = false;
	return found;
}

struct ib_context *ibv_open_device(struct ib_device *device)
{
	static struct ib_context context = { .poll_cq = poll_cq, .post_send = post_send };

	opened = functions[device - devices];
	state = 0;
	return &context;
}

int ibv_close_device(struct ib_context *context)
{
	return !sim_require(!objects, "an adapter is closed with objects left");
}

struct ib_pd *ibv_alloc_pd(struct ib_context *context)
{
	return made(context);
}

struct ib_cq *ibv_create_cq(struct ib_context *context, int size, void *own, void *channel,
			    int vector)
{
	return made(context);
}

struct ib_qp *ibv_create_qp(struct ib_pd *pd, struct ib_qp_request *request)
{
	static struct ib_qp qp = { .number = QP_NUMBER };

	return suffers(0, "unreliable") ? refuse(EOPNOTSUPP) : made(&qp);
}

int ibv_dealloc_pd(struct ib_pd *pd)
{
	return freed();
}

int ibv_destroy_cq(struct ib_cq *cq)
{
	return freed();
}

int ibv_destroy_qp(struct ib_qp *qp)
{
	return freed();
}

int ibv_query_port(struct ib_context *context, uint8_t port, struct ib_port *facts)
{
	*facts = (struct ib_port){ .active_mtu = 5, .gid_count = 8, .lid = LID, .link_layer = 1 };
	if (opened->rdma.layer == LAYER_ETHERNET)
		facts->link_layer = IB_LINK_ETHERNET;
	return port == opened->rdma.port ? 0 : EINVAL;
}

/* As on a ConnectX: a link-local address and an IPv4 one, each for RoCE v1 and then v2. */
int ibv_query_gid(struct ib_context *context, uint8_t port, int index, struct ib_gid *gid)
{
	if (index < 2)
		*gid = (struct ib_gid){ { 0xfe, 0x80, [15] = 1 } };
	else if (index <= IPV4_V2_INDEX)
		*gid = (struct ib_gid){ { [10] = 0xff, 0xff, 192, 0, 2, 1 } };
	return 0;
}

int ibv_modify_qp(struct ib_qp *qp, struct ib_qp_change *change, int which)
{
	const struct ib_path *path = &change->path;
	bool own = opened->rdma.layer == LAYER_ETHERNET ?
			   path->is_global && path->source_gid_index == IPV4_V2_INDEX &&
				   path->gid.bytes[12] == 192 :
			   path->lid == LID;

	sim_require(change->state == ++state, "a queue pair skips a state");
	sim_require(own && change->remote_number == QP_NUMBER,
		    "a queue pair is connected elsewhere");
	return 0;
}

static struct ib_mr *add_region(uint64_t address, size_t length)
{
	struct ib_mr *mr = regions;

	while (mr->length)
		mr++;
	*mr = (struct ib_mr){ .address = (void *)address,
			      .length = length,
			      .lkey = mr - regions,
			      .rkey = mr - regions };
	return made(mr);
}

struct ib_mr *ibv_reg_mr(struct ib_pd *pd, void *address, size_t length, int access)
{
	if (is_on_gpu((uintptr_t)address) && machine.system.peermem != TRI_YES)
		return refuse(EFAULT);
	return suffers((uintptr_t)address, "locked") ? refuse(ENOMEM) :
						       add_region((uintptr_t)address, length);
}

struct ib_mr *ibv_reg_dmabuf_mr(struct ib_pd *pd, uint64_t offset, size_t length, uint64_t address,
				int fd, int access)
{
	sim_require(fcntl(fd, F_GETFD) >= 0 && !offset, "a dma-buf that is not open");
	return suffers(address, "no-import") ? refuse(EPROTONOSUPPORT) :
					       add_region(address, length);
}

int ibv_dereg_mr(struct ib_mr *mr)
{
	*mr = (struct ib_mr){};
	return freed();
}

const char *ibv_wc_status_str(unsigned int status)
{
	return status == PROTECTION_ERROR ? "local protection error" : "unknown";
}

cu_result cuMemGetHandleForAddressRange(void *handle, cu_pointer pointer, size_t size,
					unsigned int type, unsigned long long flags)
{
	sim_require(memory_owner(pointer, size) == (int)current->number && type == CU_RANGE_DMA_BUF,
		    "a dma-buf of another GPU's memory");
	if (current->gpu->dma_buf != TRI_YES)
		return SIM_NOT_SUPPORTED;
	*(int *)handle = open("/dev/null", O_RDONLY);
	return 0;
}
