// SPDX-License-Identifier: MIT
/* Memory, what each kind of work does to it, and the faults that get in the way. */
#include <linux/mempolicy.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "driver.h"
#include "probe/worker/buffer.h"

#define PAGE_WORDS (PAGE_BYTES / sizeof(uint64_t))
#define OFFSET_BITS 40

static cu_pointer base_of(unsigned int gpu)
{
	return 1ULL << 60 | (cu_pointer)gpu << OFFSET_BITS;
}

static size_t offset_of(cu_pointer address)
{
	return address & ((1ULL << OFFSET_BITS) - 1);
}

cu_result cuMemGetInfo_v2(size_t *available, size_t *total)
{
	*available = memory_free(current);
	*total = memory_total(current);
	return 0;
}

cu_result cuMemAlloc_v2(cu_pointer *pointer, size_t size)
{
	if (size > memory_free(current) || !sim_require(!current->size, "a second allocation"))
		return CU_OUT_OF_MEMORY;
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

	for_each(gpu, gpus, machine.gpu_count)
		if (address >= base_of(gpu->number) &&
		    address + size <= base_of(gpu->number) + gpu->size)
			return (int)gpu->number;
	return address >= host && address + size <= host + current->host_size ? SIM_HOST : -1;
}

/* Whole words only: "once" is not "ce". */
static bool lists(const char *list, const char *word)
{
	for (; *list; list += strspn(list, ",")) {
		size_t length = strcspn(list, ",");

		if (length == strlen(word) && !strncmp(list, word, length))
			return true;
		list += length;
	}
	return false;
}

/* A fault's value lists the conditions that a copy has to meet. */
static bool suffers(cu_context actor, const struct work *work, const char *fault)
{
	const char *value = pair_setting(fault, actor->number, work->far);
	const struct {
		const char *word;
		bool holds;
	} conditions[] = {
		{ "read", work->reads },
		{ "write", !work->reads },
		{ "ce", work->kind == OP_MEMCPY },
		{ "sm", work->kind == OP_COPY },
		{ "bulk", work->argument[2] >= MIB },
		{ "once", work->argument[3] == 1 },
		{ "repeated", work->argument[3] > 1 },
		{ "crowded", work->company > 1 },
	};

	if (!value || work->staged != !!strstr(value, "staged"))
		return false;
	for_each(condition, conditions, ARRAY_SIZE(conditions))
		if (!condition->holds && lists(value, condition->word))
			return false;
	return true;
}

/* @pages is NULL for host memory, which is real. */
static struct page load(const struct page *pages, cu_pointer address)
{
	const uint64_t *words = (const uint64_t *)address;

	if (pages)
		return pages[offset_of(address) / PAGE_BYTES];
	return (struct page){ words[0], words[1] - words[0] };
}

static void store(struct page *pages, cu_pointer address, struct page page)
{
	uint64_t *words = (uint64_t *)address;

	if (pages)
		pages[offset_of(address) / PAGE_BYTES] = page;
	else if (words[0] != page.first || words[1] != page.first + page.step)
		for (size_t i = 0; i < PAGE_WORDS; i++, page.first += page.step)
			words[i] = page.first;
}

/* A copy of less than a page takes all of it. */
static void copy_pages(cu_context actor, const struct work *work)
{
	size_t size = work->argument[2], middle = size / PAGE_BYTES / 2 * PAGE_BYTES;
	struct page *far = work->far == SIM_HOST ? NULL : gpus[work->far].pages;
	bool zeros = suffers(actor, work, "zeros"), drop = suffers(actor, work, "drop");
	bool corrupt = suffers(actor, work, "corrupt");

	if (far && suffers(actor, work, "window"))
		far = gpus[work->far].wrong_pages;
	if (suffers(actor, work, "lose"))
		return;
	for (size_t at = 0; at < size; at += PAGE_BYTES) {
		struct page page = load(work->reads ? far : actor->pages, work->argument[1] + at);

		page.first ^= corrupt && at == middle;
		if (!drop || at != middle)
			store(work->reads ? actor->pages : far, work->argument[0] + at,
			      zeros ? (struct page){} : page);
	}
}

/* The bytes past an allocation's last whole page are real ones. NULL for any others. */
static void *bytes_at(cu_context actor, cu_pointer address)
{
	size_t tail = actor->size / PAGE_BYTES * PAGE_BYTES;
	int owner = memory_owner(address, 1);

	if (owner == SIM_HOST)
		return (void *)address;
	if (owner != (int)actor->number || offset_of(address) < tail)
		return NULL;
	return actor->tail + offset_of(address) - tail;
}

static void copy(cu_context actor, const struct work *work)
{
	void *to = bytes_at(actor, work->argument[0]), *from = bytes_at(actor, work->argument[1]);

	if (to && from) {
		memcpy(to, from, work->argument[2]);
		return;
	}
	if (work->far != SIM_HOST && work->argument[2] >= PAGE_BYTES)
		sim_log("move %u %u %zu%s", actor->number, work->far, (size_t)work->argument[2],
			work->staged ? " staged" : "");
	maybe_stop(suffers(actor, work, "hang") ? "" : NULL,
		   suffers(actor, work, "crash") ? "" : NULL);
	if (suffers(actor, work, "error"))
		sticky_error = SIM_LAUNCH_FAILED;
	else
		copy_pages(actor, work);
}

/* The complement of a sequence is a sequence too. */
static struct page pattern_page(uint64_t seed, size_t index, bool flip)
{
	uint64_t first = seed + index * PAGE_WORDS * PATTERN_STEP;

	return flip ? (struct page){ ~first, -PATTERN_STEP } : (struct page){ first, PATTERN_STEP };
}

static bool same(struct page a, struct page b)
{
	return a.first == b.first && a.step == b.step;
}

static void check(cu_context actor, const uint64_t argument[4])
{
	const struct page *pages = actor->pages + offset_of(argument[0]) / PAGE_BYTES;
	struct tally *tally = bytes_at(actor, argument[3]);

	for (size_t i = 0; i * PAGE_WORDS < argument[1]; i++) {
		size_t words = MIN(PAGE_WORDS, argument[1] - i * PAGE_WORDS);

		if (same(pages[i], pattern_page(argument[2], i, false))) {
			tally->good += words;
			continue;
		}
		tally->stale += same(pages[i], pattern_page(argument[2], i, true)) * words;
		tally->zero += same(pages[i], (struct page){}) * words;
		if (tally->first_bad > i * PAGE_WORDS)
			tally->first_bad = i * PAGE_WORDS;
	}
}

void work_do(cu_context actor, const struct work *work)
{
	const uint64_t *argument = work->argument;

	if (work->staged && work->kind != OP_MEMCPY)
		sticky_error = CU_ILLEGAL_ADDRESS;
	else if (work->kind == OP_COPY || work->kind == OP_MEMCPY)
		copy(actor, work);
	else if (work->kind == OP_CHECK)
		check(actor, argument);
	else if (work->kind == OP_CHASE)
		*(struct chase *)argument[3] =
			(struct chase){ 1000, (uint64_t)(1e12 * work->latency + 0.5) };
	else if (work->kind == OP_EVENT)
		*work->event = (struct CUevent_st){ actor, true, work->end };
	else if (work->kind == OP_FILL)
		for (size_t i = 0; i < argument[1] / PAGE_WORDS; i++)
			store(actor->pages, argument[0] + i * PAGE_BYTES,
			      pattern_page(argument[2], i, argument[3]));
}
