// SPDX-License-Identifier: MIT
/*
 * nvidia-smi -q, where a value is known by its key and the heading before it, so indents can be
 * lost; and plain nvidia-smi, whose table gives each GPU's number and address.
 */
#include <errno.h>
#include <sys/param.h>

#include "import/join/roster.h"

#define MIB ((uint64_t)1 << 20)

struct query {
	struct roster *roster;
	uint32_t attached; /* the number of GPUs that it announced */
	struct gpu *gpu;   /* the one being described */
	char heading[64];
	struct roster *table; /* of plain nvidia-smi */
};

static int begin_gpu(struct import *import, struct query *query, const struct line *line,
		     struct address address)
{
	int status;

	if (!query->roster || query->roster->count == query->attached)
		query->roster = roster_new(import, NUMBERING_SMI, line->place);
	if (!query->roster)
		return -E2BIG;
	status = roster_identify(import, query->roster, query->roster->count, NULL, 0, &address,
				 line->place);
	query->roster->partial = query->roster->count != query->attached;
	*query->heading = '\0';
	query->gpu = snapshot_gpu(import->snap, address);
	if (status == 0 && !query->gpu)
		return import_refuse_gpus(import, line->place);
	return status;
}

static void read_switch(const char *value, enum tri *fact)
{
	if (streq(value, "Enabled") || streq(value, "Disabled"))
		*fact = tri_of(*value == 'E');
}

static void read_bytes(const char *value, uint64_t *fact)
{
	uint32_t count = 0;

	if (scan_text(scan_uint(value, &count), " MiB"))
		*fact = count * MIB;
}

static void read_small(const char *value, const char *unit, uint8_t *fact)
{
	uint32_t number = 0;

	if (scan_text(scan_uint(value, &number), unit) && number <= UINT8_MAX)
		*fact = number;
}

static void read_compute_mode(const char *value, struct gpu *gpu)
{
	if (streq(value, "Default"))
		gpu->compute_mode = COMPUTE_SHARED;
	else if (scan_text(value, "Exclusive"))
		gpu->compute_mode = COMPUTE_EXCLUSIVE;
	else if (streq(value, "Prohibited"))
		gpu->compute_mode = COMPUTE_PROHIBITED;
}

static void read_virtualization(const char *value, struct gpu *gpu)
{
	static const char *const modes[] = {
		[VIRTUAL_NONE] = "None",
		[VIRTUAL_PASSTHROUGH] = "Pass-Through",
		[VIRTUAL_VGPU] = "VGPU",
		[VIRTUAL_VGPU_HOST] = "Host VGPU",
	};
	int mode = word_find(&(struct words){ modes, ARRAY_SIZE(modes) }, value);

	if (mode > 0)
		gpu->virtualization = mode;
}

/* The value on this line if it is @key under @heading; else NULL. */
static const char *value_of(const struct query *query, const char *text, const char *heading,
			    const char *key)
{
	const char *value = scan_text(scan_text(text, key), " : ");

	return value && (!heading || streq(query->heading, heading)) ? value : NULL;
}

static void read_value(struct import *import, const struct query *query, const char *text)
{
	const char *state = value_of(query, text, "Fabric", "State");
	const char *result = value_of(query, text, "Fabric", "Status");
	struct gpu *gpu = query->gpu;
	uint64_t protected = 0;

	read_switch(value_of(query, text, "MIG Mode", "Current"), &gpu->mig);
	read_switch(value_of(query, text, NULL, "GPU C2C Mode"), &gpu->c2c);
	read_bytes(value_of(query, text, "FB Memory Usage", "Total"), &gpu->memory_bytes);
	read_bytes(value_of(query, text, "FB Memory Usage", "Free"), &gpu->free_bytes);
	read_bytes(value_of(query, text, "BAR1 Memory Usage", "Total"), &gpu->bar1_bytes);
	read_small(value_of(query, text, "PCIe Generation", "Max"), "", &gpu->best_link.generation);
	read_small(value_of(query, text, "Link Width", "Max"), "x", &gpu->best_link.width);
	read_small(value_of(query, text, "Link Width", "Current"), "x", &gpu->link_width);
	read_bytes(value_of(query, text, "Conf Compute Protected Memory Usage", "Total"),
		   &protected);
	if (protected)
		import->snap->system.confidential = TRI_YES;
	read_compute_mode(value_of(query, text, NULL, "Compute Mode"), gpu);
	read_virtualization(value_of(query, text, NULL, "Virtualization Mode"), gpu);
	read_virtualization(value_of(query, text, NULL, "Virtualization mode"), gpu);
	if (gpu->virtualization == VIRTUAL_PASSTHROUGH || gpu->virtualization == VIRTUAL_VGPU)
		import->snap->system.guest = TRI_YES;
	if (streq(state, "In Progress") || streq(state, "Not Started"))
		gpu->fabric_ready = TRI_NO;
	if (streq(result, "Success") && !gpu->fabric_ready)
		gpu->fabric_ready = TRI_YES;
}

/* "| 0 NVIDIA A100-PCI... On | 00000000:03:00.0 Off | 0 |", with the name cut to fit. */
static int read_table_row(struct import *import, struct query *query, const struct line *line)
{
	struct address address;
	uint32_t number = 0;
	const char *rest = scan_text(scan_uint(scan_text(line->text, "| "), &number), " ");

	if (!scan_address(scan_until(rest, "| "), &address))
		return 0;
	if (!query->table || number < query->table->count)
		query->table = roster_new(import, NUMBERING_SMI, line->place);
	return taken(roster_identify(import, query->table, number, NULL, 0, &address, line->place));
}

/* "GPU0000:68:00.0: Unknown Error", or with a space or the GPU's number before the address. */
static int read_lost(struct import *import, const struct line *line, const char *text)
{
	struct address address;
	struct gpu *gpu;

	if (!scan_address(text, &address) && !scan_address(scan_word(text), &address))
		return 0;
	gpu = snapshot_gpu(import->snap, address);
	if (!gpu)
		return import_refuse_gpus(import, line->place);
	gpu->lost = TRI_YES;
	return taken(import_claim(import, line->place));
}

static int query_line(struct import *import, void *state, const struct line *line)
{
	struct query *query = state;
	struct address address;
	const char *name,
		*lost = scan_text(line->text, "Unable to determine the device handle for GPU");

	if (lost)
		return read_lost(import, line, lost);
	if (*line->text == '|')
		return read_table_row(import, query, line);
	if (scan_uint(scan_text(line->text, "Attached GPUs : "), &query->attached)) {
		import->gpus_announced = MAX(import->gpus_announced, query->attached);
		query->roster = NULL;
		query->gpu = NULL;
		return TAKEN;
	}
	if (at_line_end(scan_address(scan_text(line->text, "GPU "), &address)))
		return taken(begin_gpu(import, query, line, address));
	if (!query->gpu)
		return 0;
	if (scan_text(line->text, "____") || scan_text(line->text, "```")) {
		query->gpu = NULL;
	} else if (!strstr(line->text, " : ")) {
		memccpy(query->heading, line->text, '\0', sizeof(query->heading) - 1);
	} else if ((name = scan_text(line->text, "Product Name : ")) && !*query->heading &&
		   !line->cut) {
		return taken(roster_identify(import, query->roster, query->roster->count - 1, name,
					     strlen(name), NULL, line->place));
	} else {
		read_value(import, query, line->text);
	}
	return 0;
}

const struct reader smi_query_reader = { sizeof(struct query), query_line };
