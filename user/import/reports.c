// SPDX-License-Identifier: MIT
/* Finds saved reports among a file's lines, and joins them with the other inputs. */
#include <errno.h>

#include "import/functions.h"
#include "import/roster.h"
#include "import/saved.h"

#define REPORT_MAX 8

/* The lines of one JSON object, moved up in the file's own buffer so that they follow each other.
 */
struct object {
	char *start, *end; /* NULL outside one */
	struct place place;
	unsigned int last_line;
	size_t depth;
	bool is_report;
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

/* Follows the braces that are not in strings; returns how much of @text is still inside. */
static size_t follow_braces(struct object *object, const char *text)
{
	const char *at = text;

	for (bool quoted = false; *at; at++) {
		if (quoted && *at == '\\' && at[1]) {
			at++;
		} else if (*at == '"') {
			quoted = !quoted;
			object->is_report |=
				quoted && object->depth == 1 &&
				(scan_text(at, "\"schema\"") || scan_text(at, "\"pairs\""));
		} else if (!quoted && *at == '{') {
			object->depth++;
		} else if (!quoted && *at == '}' && --object->depth == 0) {
			return at + 1 - text;
		}
	}
	return at - text;
}

static int report_line(struct import *import, void *state, const struct line *line)
{
	struct object *object = state;
	size_t length;

	/* A bug report quotes other things in braces, which must not swallow what follows them. */
	if (object->start && !object->is_report && !strchr("\"{}[]", *line->text))
		*object = (struct object){};
	if (!object->start) {
		if (*line->text != '{')
			return 0;
		*object = (struct object){ line->text, line->text, line->place, line->place.line };
		import->command = NULL;
	}
	length = follow_braces(object, line->text);
	/* Line breaks are kept, so that a message names the right line. */
	for (; object->last_line < line->place.line; object->last_line++)
		*object->end++ = '\n';
	memmove(object->end, line->text, length);
	object->end += length;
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

static int join_system(struct import *import, const struct saved *report)
{
	struct system *system = &import->snap->system, saved = report->snap.system;
	struct boot *boot = &import->boot;
	int status =
		check_text(import, report, saved.cmdline, system->cmdline, &boot->cmdline_place, "PCI or IOMMU options to the kernel") ?:
			check_text(import, report, saved.driver_version, system->driver_version,
				   &boot->driver_place, "versions of NVIDIA's driver");

	if (system->faults[0].kind)
		memset(saved.faults, 0, sizeof(saved.faults));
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

static int join_report(struct import *import, const struct saved *report)
{
	const struct snapshot *saved = &report->snap;
	struct roster *roster = roster_new(import, NUMBERING_CUDA, report->place);
	int status;

	if (!roster)
		return -E2BIG;
	roster->is_saved = true;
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
