// SPDX-License-Identifier: MIT
/* Each GPU's own memory, and the host memory that is pinned for it. */
#include <linux/mempolicy.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "driver.h"
cu_result cuMemGetInfo_v2(size_t *available, size_t *total)
{
	*available = memory_free(current);
	*total = memory_total(current);
	return 0;
}

cu_result cuMemAlloc_v2(cu_pointer *pointer, size_t size)
{
	if (size > memory_free(current))
		return CU_OUT_OF_MEMORY;
	if (current->size)
		return shared_allocate(pointer, size);
	sim_log("allocate %u %zu", current->number, size);
	current->size = size;
	current->pages = calloc(size / PAGE_BYTES + 1, sizeof(struct page));
	current->wrong_pages = calloc(size / PAGE_BYTES + 1, sizeof(struct page));
	*pointer = base_of(current->number);
	return 0;
}

cu_result cuMemHostAlloc(void **pointer, size_t size, unsigned int flags)
{
	unsigned long nodes[16] = {};
	int policy = -1;

	sim_require(flags == CU_HOST_MAPPED && !current->host, "host memory that is not mapped");
	sim_require(near == current || machine_setting("no-nvml"), "host memory far from its GPU");
	syscall(SYS_get_mempolicy, &policy, nodes, 8 * sizeof(nodes), NULL, 0);
	sim_log("pin %u %s %lx", current->number,
		policy == MPOL_PREFERRED ? "nodes" :
		policy < 0		 ? "unknown" :
					   "anywhere",
		nodes[0]);
	*pointer = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	madvise(*pointer, size, MADV_HUGEPAGE);
	current->host = *pointer;
	current->host_size = size;
	return *pointer == MAP_FAILED ? CU_OUT_OF_MEMORY : 0;
}

/* A GPU has no business with the host memory of another. */
int memory_owner(cu_pointer address, size_t size)
{
	cu_pointer host = (uintptr_t)current->host;

	if (is_shared(address))
		return shared_owner(address, size);
	for_each(gpu, gpus, machine.gpu_count)
		if (address >= base_of(gpu->number) &&
		    address + size <= base_of(gpu->number) + gpu->size)
			return (int)gpu->number;
	return address >= host && address + size <= host + current->host_size ? SIM_HOST : -1;
}
