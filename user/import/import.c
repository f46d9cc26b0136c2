// SPDX-License-Identifier: MIT
#include <errno.h>

#include "import/join/cuts.h"
#include "import/join/functions.h"
#include "import/import.h"
#include "import/join/platform.h"
#include "import/join/roster.h"
#include "import/saved.h"
#include "import/source.h"
#include "import/stream.h"

#define RUN_INSTEAD "run this on the machine and give its output: sudo lspci -nnDvvvxxxx"

void import_release(struct import *import)
{
	for_each(report, import->reports, import->report_count)
		snapshot_release(&(*report)->snap);
	functions_release(import);
	pool_release(&import->pool);
}

static bool shows_failure(const struct system *system)
{
	for_each(fault, system->faults, FAULT_MAX)
		if (fault_costs_a_gpu(fault))
			return true;
	for_each(incident, system->incidents, INCIDENT_MAX)
		if (incident->tool)
			return true;
	return false;
}

/* An input with PCI functions and no GPU among them is an answer; these are not. */
static int check_answerable(struct import *import, const char *names)
{
	const struct snapshot *snap = import->snap;

	if (snap->gpu_count || import->report_count || shows_failure(&snap->system))
		return 0;
	for_each(fn, snap->functions, snap->function_count)
		if ((*fn)->vendor || (*fn)->name)
			return 0;
	return error_set(import->error, EINVAL, "%s: %s; " RUN_INSTEAD, names,
			 snap->function_count ?
				 "this PCI tree has no names, so no GPU can be told in it" :
				 "no GPU or other PCI device is listed");
}

static int link_snapshot(struct import *import, const char *names)
{
	struct error cause;
	int status = snapshot_link(import->snap, &cause);

	return status < 0 ? error_set(import->error, -status, "%s: %s", names, cause.text) : 0;
}

int import_finish(struct import *import, const char *names)
{
	int status;

	/* A report on its own replays exactly: nothing is inferred again. */
	if (import->report_count == 1 && !import->has_captures) {
		*import->snap = import->reports[0]->snap;
		import->report_count = 0;
		return 0;
	}
	status = reports_join(import) ?: rosters_place_addressed(import);
	if (status < 0)
		return status;
	functions_infer(import);
	status = link_snapshot(import, names) ?: rosters_check_addressed(import);
	status = status ?: rosters_place_numbered(import);
	status = status ?: platform_infer(import);
	status = status ?: rosters_apply(import);
	status = status ?: link_snapshot(import, names);
	status = status ?: cuts_find(import);
	return status ?: check_answerable(import, names);
}

/* Must look before the readers do, because they overwrite the text. */
static const char *guess_trouble(const struct source *source)
{
	size_t head = source->length < TEXT_MAX ? source->length : TEXT_MAX;

	if (!source->length)
		return "the file is empty";
	if (memchr(source->text, '\0', head))
		return "this is binary, or UTF-16 text that must first be saved as UTF-8";
	if (memmem(source->text, head, "<topology", strlen("<topology")))
		return "hwloc's XML holds no ACS state";
	return "this holds no output of lspci, nvidia-smi, nvidia-bug-report.sh or a CUDA test, "
	       "and no saved report";
}

static int read_capture(struct import *import, struct source *source)
{
	const char *trouble = guess_trouble(source);
	int status =
		import_text(import, import_readers, source->name, source->text, source->length);

	if (status < 0 || import->understood)
		return status;
	if (import->stray_acs.line)
		return import_refuse(import, import->stray_acs,
				     "ACSCtl lines with no addresses do not say which port is "
				     "which; " RUN_INSTEAD);
	return error_set(import->error, EINVAL, "%s: %s; " RUN_INSTEAD, source->name, trouble);
}

int import_files(struct snapshot *snap, const char *const *paths, size_t count, struct error *error)
{
	_cleanup_(import_release) struct import import = { .snap = snap, .error = error };
	const char *names = NULL;
	size_t total = 0;

	for_each(path, paths, count) {
		_cleanup_(source_release) struct source source = {};
		int status = source_load(&source, *path, &total, error) ?:
				     read_capture(&import, &source);

		if (status < 0)
			return status;
		if (!names)
			names = source.name;
		else if (strlen(names) < sizeof(error->text) / 2)
			names = pool_printf(&import.pool, "%s, %s", names, source.name);
	}
	return import_finish(&import, names);
}

int import_report(struct snapshot *snap, const char *path, struct error *error)
{
	const struct reader_row readers[] = { *readers_find("saved"), {} };
	_cleanup_(import_release) struct import import = { .snap = snap, .error = error };
	_cleanup_(source_release) struct source source = {};
	size_t total = 0;
	int status = source_load(&source, path, &total, error) ?:
			     import_text(&import, readers, source.name, source.text, source.length);

	if (status < 0)
		return status;
	if (import.report_count > 1)
		return import_refuse(&import, import.reports[1]->place,
				     "a second report begins here; give each its own file");
	if (!import.report_count)
		return error_set(error, EINVAL,
				 "%s: this is not a saved report; make one with: gpupeer-diagnose "
				 "--save FILE",
				 source.name);
	/* What that report was once held against has no bearing on this comparison. */
	snapshot_drop_baseline(&import.reports[0]->snap);
	return import_finish(&import, source.name);
}
