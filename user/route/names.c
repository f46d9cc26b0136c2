// SPDX-License-Identifier: MIT
#include <ctype.h>

#include "route/names.h"

#define LIST_MAX 8

const char *name_of_gpu(struct pool *pool, const struct gpu *gpu)
{
	return gpu->has_address ? pool_printf(pool, "GPU%u", gpu->index) : gpu->id;
}

const char *name_of_end(struct pool *pool, const struct end *end)
{
	return end->gpu ? name_of_gpu(pool, end->gpu) : pool_printf(pool, "adapter %s", end->id);
}

const char *name_of_pair(struct pool *pool, const struct pair *pair)
{
	return pool_printf(pool, "%s to %s", name_of_end(pool, &pair->from),
			   name_of_end(pool, &pair->to));
}

const char *name_of_figure(struct pool *pool, const struct measurement *measurement)
{
	const struct flow *flow = &measurement->flow;
	const char *figure = pool_printf(pool, "%.2f GB/s", measurement->gbps);

	if (!measurement->gbps && !measurement->stalled)
		figure = pool_printf(pool, "%.1f microseconds", measurement->latency_us);
	return pool_printf(pool, "%s %s %s, %s: %s", name_of_gpu(pool, flow->from),
			   flow->op == OP_WRITE ? "writes to" : "reads from",
			   flow->to ? name_of_gpu(pool, flow->to) : "the host",
			   measurement->pattern ? measurement->pattern :
						  word_of(&mode_words, measurement->mode),
			   figure);
}

const char *name_of_link(struct pool *pool, struct link link)
{
	if (!link.width)
		return pool_printf(pool, "Gen%u", link.generation);
	if (!link.generation)
		return pool_printf(pool, "x%u", link.width);
	return pool_printf(pool, "Gen%u x%u", link.generation, link.width);
}

const char *name_of_size(struct pool *pool, uint64_t bytes)
{
	double mebibytes = (double)bytes / (1 << 20);

	if (mebibytes < 1024)
		return pool_printf(pool, "%.0f MiB", mebibytes);
	return pool_printf(pool, "%.0f GiB", mebibytes / 1024);
}

const char *name_of_acs_bits(struct pool *pool, uint16_t bits)
{
	struct strings set = {};

	for (unsigned int bit = 0; bit < ACS_BITS; bit++)
		if (bits >> bit & 1)
			strings_add(pool, &set,
				    pool_printf(pool, "%s+", word_of(&acs_bit_words, bit)));
	return strings_join(pool, &set, " ");
}

const char *name_list(struct pool *pool, const struct strings *names)
{
	struct strings head = { names->item, names->count - 1 };

	if (names->count < 2)
		return strings_join(pool, names, "");
	if (names->count <= LIST_MAX)
		return pool_printf(pool, "%s and %s", strings_join(pool, &head, ", "),
				   names->item[head.count]);
	head.count = LIST_MAX - 1;
	return pool_printf(pool, "%s and %zu more", strings_join(pool, &head, ", "),
			   names->count - head.count);
}

const char *capitalised(struct pool *pool, const char *text)
{
	char *copy = pool_printf(pool, "%s", text);

	copy[0] = toupper((unsigned char)copy[0]);
	return copy;
}
