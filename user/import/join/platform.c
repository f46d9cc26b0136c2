// SPDX-License-Identifier: MIT
#include "decode/platform.h"
#include "decode/registry.h"
#include "import/join/platform.h"

static void infer_machine(struct snapshot *snap)
{
	struct system *system = &snap->system;

	if (platform_is_emulated(snap))
		system->guest = TRI_YES;
	if (system->guest == TRI_YES)
		return;
	for_each(each, snap->functions, snap->function_count) {
		const struct function *fn = *each;
		bool is_port = fn->type == PORT_ROOT && fn->secondary.value;

		/* A tree names no bridge, but the first function of bus 00 is the CPU's too. */
		if (!system->cpu && (is_port || address_key(fn->address) == 0))
			system->cpu = platform_cpu_of(fn);
		/*
		 * No hypervisor shows its guest a CPU's own root port, but inside a VMD that it
		 * passes on.
		 */
		if (is_port && fn->relevant && !function_is_under_vmd(fn) && platform_cpu_of(fn) &&
		    (fn->device || fn->name))
			system->guest = TRI_NO;
	}
}

int platform_infer(struct import *import)
{
	struct snapshot *snap = import->snap;
	const char *logged = import->boot.logged_cmdline;

	if (!snap->system.cmdline && *logged) {
		system_keep_cmdline(&snap->system, &snap->pool, logged);
		registry_read_cmdline(&snap->system, &snap->pool, logged);
	}
	infer_machine(snap);
	return iommu_infer(import);
}
