// SPDX-License-Identifier: MIT
#include <errno.h>

#include "import/join/cuts.h"
#include "import/join/functions.h"
#include "import/join/platform.h"
#include "import/join/roster.h"
#include "import/saved.h"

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
	return error_set(import->error, ENODATA, "%s: %s; " RUN_INSTEAD, names,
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
