// SPDX-License-Identifier: MIT
/* Finds saved reports among a file's lines, and joins them with the other inputs. */
#include <errno.h>

#include "import/join/functions.h"
#include "import/join/roster.h"
#include "import/saved.h"

#define REPORT_MAX 8

/*
 * The lines of one JSON object, moved up in the file's own buffer so that they follow each other.
 */
struct object {
	char *start, *end; /* NULL outside one */
	struct place place;
	unsigned int last_line;
	size_t depth;
	bool is_report;
	bool after_derived_key;
	size_t emptied_depth; /* of the derived member that is being left out, or 0 */
};

static int read_object(struct import *import, struct object *object)
{
	struct object found = *object;
	struct saved *report;

	*object = (struct object){};
	if (!found.is_report)
		return 0;
	if (import->report_count == REPORT_MAX)
		return import_refuse(import, found.place,
				     "more than %d saved reports, which is the limit; to compare "
				     "machines, use --compare",
				     REPORT_MAX);
	report = pool_alloc(&import->pool, 1, sizeof(*report));
	report->place = found.place;
	*pool_push(&import->pool, import->reports, import->report_count) = report;
	import->understood = true;
	return saved_read(&report->snap, found.start, found.end - found.start, found.place,
			  import->error);
}

/* Much of a report is worked out again by a replay, and parsing is what takes the time. */
static bool is_derived(const char *key)
{
	return scan_text(key, "\"pairs\"") || scan_text(key, "\"adapter_pairs\"") ||
	       scan_text(key, "\"findings\"") || scan_text(key, "\"expected\"");
}

static const char *skip_string(const char *text)
{
	for (text++; *text && *text != '"'; text++)
		text += text[0] == '\\' && text[1];
	return text + (*text == '"');
}

/* Follows the nesting through the string or character at @text; returns what comes after that. */
static const char *follow(struct object *object, const char *text)
{
	switch (*text) {
	case '"':
		object->is_report |= object->depth == 1 && (scan_text(text, "\"schema\"") ||
							    scan_text(text, "\"pairs\""));
		object->after_derived_key = !object->emptied_depth && is_derived(text);
		return skip_string(text);
	case '{':
	case '[':
		object->depth++;
		if (object->after_derived_key)
			object->emptied_depth = object->depth;
		object->after_derived_key = false;
		break;
	case '}':
	case ']':
		if (object->depth-- == object->emptied_depth)
			object->emptied_depth = 0;
		object->after_derived_key = false;
		break;
	}
	return text + 1;
}

/* Appends @line, up to the object's end, and less the contents of derived members. */
static void append(struct object *object, const struct line *line)
{
	const char *at = line->text;

	/* Line breaks are kept, so that a message names the right line. */
	for (; object->last_line < line->place.line; object->last_line++)
		*object->end++ = '\n';
	do {
		bool was_emptied = object->emptied_depth;
		const char *next = follow(object, at);

		if (was_emptied && object->emptied_depth)
			at = next;
		while (at < next)
			*object->end++ = *at++;
	} while (*at && object->depth);
}

static int report_line(struct import *import, void *state, const struct line *line)
{
	struct object *object = state;

	/* A bug report quotes other things in braces, which must not swallow what follows them. */
	if (object->start && !object->is_report && !strchr("\"{}[]", *line->text))
		*object = (struct object){};
	if (!object->start) {
		if (*line->text != '{')
			return 0;
		*object = (struct object){ line->text, line->text, line->place, line->place.line };
		import->command = NULL;
	}
	append(object, line);
	return taken(object->depth ? 0 : read_object(import, object));
}

static int report_end(struct import *import, void *state)
{
	return read_object(import, state);
}

const struct reader report_reader = { sizeof(struct object), report_line, report_end,
				      .long_lines = true };

static int check_text(struct import *import, const struct saved *report, const char *saved,
		      const char *known, struct place *place, const char *subject)
{
	if (saved && known && !streq(saved, known))
		return import_disagree(import, *place, report->place, "they give different %s",
				       subject);
	if (!known)
		*place = report->place;
	return 0;
}

/* Two inputs may quote the same lines of the log, so the larger count stands, not the sum. */
static void join_fault(struct snapshot *snap, struct fault fault)
{
	for_each(known, snap->system.faults, FAULT_MAX)
		if (fault_same(known, &fault))
			fault.count -= known->count < fault.count ? known->count : fault.count;
	system_add_fault(&snap->system, &snap->pool, fault);
}

/* Moves the lists out of @saved: filled place by place, they would mix one entry with another. */
static void join_lists(struct snapshot *snap, struct system *saved)
{
	for_each(fault, saved->faults, FAULT_MAX)
		join_fault(snap, *fault);
	for_each(incident, saved->incidents, INCIDENT_MAX)
		if (incident->tool)
			system_add_incident(&snap->system, &snap->pool, *incident);
	memset(saved->faults, 0, sizeof(saved->faults));
	memset(saved->incidents, 0, sizeof(saved->incidents));
}

static int join_system(struct import *import, const struct saved *report)
{
	struct system *system = &import->snap->system, saved = report->snap.system;
	struct boot *boot = &import->boot;
	int status = check_text(import, report, saved.cmdline, system->cmdline,
				&boot->cmdline_place, "PCI or IOMMU options to the kernel");

	status = status ?:
			  check_text(import, report, saved.driver_version, system->driver_version,
				     &boot->driver_place, "versions of NVIDIA's driver");

	join_lists(import->snap, &saved);
	/* Registers that a run could not read may come from a capture now. */
	if (saved.registers == REGISTERS_NONE && import->snap->function_count)
		saved.registers = REGISTERS_CAPTURE;
	import_fill(import, system_fields, system, &saved);
	import_fill(import, session_fields, &import->snap->session, &report->snap.session);
	return status;
}

static int join_gpu(struct import *import, struct roster *roster, const struct snapshot *saved,
		    const struct gpu *gpu)
{
	int status =
		roster_identify(import, roster, gpu->index, gpu->name, gpu->name ? TEXT_MAX : 0,
				gpu->has_address ? &gpu->address : NULL, roster->place);

	roster->members[gpu->index].facts = gpu;
	for_each(to, saved->gpus, saved->gpu_count)
		status = status ?:
				  roster_answer(import, roster, gpu->index, (*to)->index,
						*gpu_peer(gpu, *to), roster->place);
	return status;
}

static int join_report(struct import *import, struct saved *report)
{
	const struct snapshot *saved = &report->snap;
	struct roster *roster = roster_new(import, NUMBERING_CUDA, report->place);
	int status;

	if (!roster)
		return -E2BIG;
	roster->is_saved = true;
	if (saved->baseline && !import->snap->baseline)
		snapshot_take_baseline(import->snap, saved->baseline);
	status = join_system(import, report);
	for_each(fn, saved->functions, saved->function_count)
		status = status ?: functions_join(import, *fn, report->place);
	for_each(gpu, saved->gpus, saved->gpu_count)
		status = status ?: join_gpu(import, roster, saved, *gpu);
	for_each(measurement, saved->measurements, saved->measurement_count) {
		const struct flow *flow = &measurement->flow;

		status = status ?:
				  roster_figure(import, roster, flow->from->index,
						flow->to ? (int64_t)flow->to->index : HOST,
						measurement, report->place);
	}
	return status;
}

int reports_join(struct import *import)
{
	int status = 0;

	for_each(report, import->reports, import->report_count)
		status = status ?: join_report(import, *report);
	return status;
}
