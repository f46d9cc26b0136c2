// SPDX-License-Identifier: MIT
/* Boot options that were meant to clear the way, and did not. */
#include "diagnose/checks.h"
#include "route/cmdline.h"
#include "route/kernel.h"
#include "route/ports.h"

static const char *why_unheeded(const struct snapshot *snap)
{
	switch (kernel_acs_options(snap)) {
	case ACS_OPTIONS_FAULTY:
		return "It names them, but this kernel keeps the firmware's redirect on such ports, and sets TransBlk. Remove the option.";
	case ACS_OPTIONS_NONE:
		return "It names them, but this kernel is older than the option, which came in 4.19.";
	default:
		return "It names them, so something set the bits again after boot.";
	}
}

static const char *why_ignored(struct diagnosis *diag, const struct selectors *selectors,
			       const struct ports *ports)
{
	struct selectors configured =
		cmdline_config_acs_selectors(&diag->pool, &diag->snap->system);

	for_each(port, ports->item, ports->count) {
		if (!selectors_match(&diag->pool, selectors, *port))
			continue;
		if (selectors_match(&diag->pool, &configured, *port))
			return "It names them, but pci=config_acs= names them too, and overrides it.";
		return why_unheeded(diag->snap);
	}
	if (selectors->malformed)
		return "One of its selectors is malformed, and Linux reads none past that.";
	if (selectors->repeated)
		return "It is given more than once, and Linux keeps only the last.";
	return "It does not name them. Buses may have been renumbered, or the boot loader cut the list at a ';' that was not quoted.";
}

static void check_redirect_option(struct diagnosis *diag)
{
	struct selectors selectors = cmdline_redirect_selectors(&diag->pool, &diag->snap->system);
	struct pair_set set = pairs_where(diag, pair_is_obstructed);
	struct ports ports = ports_to_clear(&diag->pool, set);
	struct finding *finding;

	if (!selectors.given || !set.count)
		return;
	finding = finding_add(
		diag, FINDING_BOOT_OPTION_IGNORED,
		"pci=disable_acs_redir= is on the kernel command line, but did not take effect on %s.",
		ports_phrase(&diag->pool, &ports));
	finding->devices = ports_ids(&diag->pool, &ports);
	finding->meaning = why_ignored(diag, &selectors, &ports);
	finding->action =
		"Put it right, and after the reboot compare /proc/cmdline with what you wrote.";
	finding_touch(diag, finding, set);
}

static bool is_translated(const struct diagnosis *diag, const struct pair *pair)
{
	return pair_uses_pcie(pair) && pair->translated;
}

static void check_passthrough_option(struct diagnosis *diag)
{
	const struct system *system = &diag->snap->system;
	struct pair_set set = pairs_where(diag, is_translated);
	struct finding *finding;

	if (!set.count || system->cpu == CPU_GRACE ||
	    !(cmdline_has(system, "iommu=pt") || cmdline_has(system, "iommu.passthrough=1")))
		return;
	finding = finding_add(
		diag, FINDING_BOOT_OPTION_IGNORED,
		"the kernel command line asks for IOMMU passthrough, yet the IOMMU translates.");
	if (cmdline_ends_in_passthrough(system))
		finding->meaning =
			"Linux translates all the same for a device behind an external-facing port, for one that the IOMMU's driver singles out, and for a group whose type was changed after boot.";
	else
		finding->meaning =
			"A later option overrides it, or it is iommu=pt, which only x86 reads.";
	finding->action = "Look for \"iommu\" in the kernel log, which gives the reason.";
	finding_touch(diag, finding, set);
}

void check_boot_options(struct diagnosis *diag)
{
	check_redirect_option(diag);
	check_passthrough_option(diag);
}
