// SPDX-License-Identifier: MIT
#include <errno.h>
#include <stdio.h>

#include "import/reader.h"

/* Longer than any line of any program that is read, a kernel command line included. */
#define LINE_MAX_LENGTH (2 * TEXT_MAX - 1)

const struct reader *const import_readers[] = {
	&report_reader, /* first, since its strings may quote any other format */
	&lspci_reader,	/* next, since any foreign line can end a function */
	&tree_reader,	   &topo_reader,	&nvlink_reader, &query_reader, &samples_reader,
	&bandwidth_reader, &nvbandwidth_reader, &system_reader, NULL,
};

int import_refuse(struct import *import, struct place place, const char *format, ...)
{
	va_list args;
	char *text;

	va_start(args, format);
	text = pool_vprintf(&import->pool, format, args);
	va_end(args);
	return error_set(import->error, EINVAL, PLACE ": %s", PLACE_OF(place), text);
}

int import_disagree(struct import *import, struct place first, struct place second,
		    const char *format, ...)
{
	va_list args;
	char *text;

	va_start(args, format);
	text = pool_vprintf(&import->pool, format, args);
	va_end(args);
	return error_set(import->error, EINVAL,
			 PLACE " and " PLACE
			       " contradict each other: %s. If they show two machines, or one "
			       "before and after a change, diagnose them one at a time",
			 PLACE_OF(first), PLACE_OF(second), text);
}

int import_refuse_gpus(struct import *import, struct place place)
{
	return import_refuse(import, place, "more than %d GPUs, which is the limit", GPU_MAX);
}

int import_claim(struct import *import, struct place place)
{
	import->understood = import->has_captures = true;
	if (++import->claim_count <= CLAIM_MAX)
		return 0;
	return import_refuse(import, place,
			     "more than %d devices, answers and figures, which is the limit; leave "
			     "out the repeats",
			     CLAIM_MAX);
}

static bool is_known(const struct field *field, const char *member)
{
	if (field->type == FIELD_OPT)
		return ((const struct opt *)member)->known;
	for_each(byte, member, field->size)
		if (*byte)
			return true;
	return false;
}

void import_fill(struct import *import, const struct field *fields, void *record, const void *other)
{
	for (const struct field *field = fields; field->name; field++) {
		const char *given = (const char *)other + field->offset;
		char *member = (char *)record + field->offset;

		if (!is_known(field, given))
			continue;
		if (field->type == FIELD_RECORDS) {
			for (size_t at = 0; at < field->size; at += field->stride)
				import_fill(import, field->fields, member + at, given + at);
		} else if (is_known(field, member)) {
			continue;
		} else if (field->type == FIELD_TEXT) {
			*(const char **)member = text_keep(&import->snap->pool,
							   *(const char *const *)given, TEXT_MAX);
		} else {
			memcpy(member, given, field->size);
		}
	}
}

static bool names_program(const char *text)
{
	return scan_until(text, "nvidia-smi") || scan_until(text, "BandwidthLatencyTest") ||
	       scan_until(text, "CUDA_VISIBLE_DEVICES=") || scan_until(text, "/proc/cmdline");
}

bool line_is_command(const struct line *line)
{
	const char *text = line->text;

	return strstr(text, "$ ") || scan_text(text, "# ") || scan_text(text, "sudo ") ||
	       scan_text(text, "[sudo]") || strstr(text, "lspci ") || names_program(text);
}

static int offer(struct import *import, const struct reader *const *readers, void **states,
		 const struct line *line)
{
	bool is_long = line->length > LINE_MAX_LENGTH;

	if (++import->line_count > LINE_COUNT_MAX)
		return import_refuse(import, line->place,
				     "more than %d lines of input, which is the limit; give only "
				     "the parts that hold lspci's and nvidia-smi's output",
				     LINE_COUNT_MAX);
	for (size_t i = 0; readers[i]; i++) {
		int status = 0;

		if (!is_long || readers[i]->long_lines)
			status = readers[i]->line(import, states[i], line);
		if (status)
			return status;
	}
	if (!is_long && line->length >= strlen("nvidia-smi") && names_program(line->text))
		import->command = line->text;
	return 0;
}

int import_text(struct import *import, const struct reader *const *readers, const char *name,
		char *text, size_t length)
{
	_cleanup_(pool_release) struct pool pool = {};
	void *states[ARRAY_SIZE(import_readers)] = {};
	struct line line = { .place.file = name };
	char *end = text + length;
	int status = 0;

	import->understood = false;
	import->stray_acs = (struct place){};
	import->command = NULL;
	import->cuda = NULL;
	for (size_t i = 0; readers[i]; i++)
		states[i] = pool_alloc(&pool, 1, readers[i]->state_size);
	while (status >= 0 && line_next(&text, end, &line))
		status = offer(import, readers, states, &line);
	for (size_t i = 0; status >= 0 && readers[i]; i++)
		if (readers[i]->end)
			status = readers[i]->end(import, states[i]);
	return status < 0 ? status : 0;
}
