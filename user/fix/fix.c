// SPDX-License-Identifier: MIT
#include <sys/param.h>

#include "route/cmdline.h"
#include "route/link_model.h"
#include "diagnose/finding.h"
#include "fix/fix.h"
#include "route/names.h"
#include "route/route.h"

#define DEVICE_DATA_DIRECT 0x2100 /* the DMA function of a ConnectX-8 */

/* By bus number, which also finds virtual functions on a bus that no bridge leads to. */
static bool is_below(const struct function *fn, const struct function *port)
{
	return fn->address.domain == port->address.domain &&
	       fn->address.bus >= port->secondary.value &&
	       fn->address.bus <= MAX(port->subordinate.value, port->secondary.value);
}

static bool is_assigned(const struct function *fn, const struct function *port)
{
	static const char *const holders[] = { "vfio", "pci-stub", "pciback", "uio" };

	for_each(holder, holders, ARRAY_SIZE(holders))
		if (fn->driver && strstr(fn->driver, *holder) && is_below(fn, port))
			return true;
	return false;
}

static bool is_data_direct(const struct function *fn, const struct function *port)
{
	return fn->vendor == VENDOR_MELLANOX && fn->device == DEVICE_DATA_DIRECT &&
	       function_top(fn) == function_top(port);
}

static bool needs_translation(const struct function *fn, const struct function *port)
{
	return fn->iommu == IOMMU_TRANSLATING && function_is_gpu(fn) && is_below(fn, port);
}

static const struct hazard {
	bool (*applies)(const struct function *fn, const struct function *port);
	bool grace_only;
	const char *reason, *meaning, *action;
} hazards[] = {
	{
		is_assigned,
		.reason =
			"a device under those ports is assigned to a guest or a user-space driver",
		.meaning = "Without redirect its DMA could reach a neighbour past the IOMMU, and "
			   "corrupt it or escape the guest.",
		.action = "Leave ACS on while it is assigned. Otherwise give it back to its own "
			  "driver and run this again.",
	},
	{
		is_data_direct,
		.reason = "this is a ConnectX-8 Data Direct layout",
		.meaning = "Data Direct depends on redirect at certain ports, and stops working "
			   "without it.",
		.action = "Check the ACS values with rdma_topo from rdma-core, which knows what "
			  "each port needs.",
	},
	{
		needs_translation,
		.grace_only = true,
		.reason = "on Grace the IOMMU must keep translating",
		.meaning = "Translated addresses go by the root whatever ACS says, so clearing it "
			   "would cost isolation and gain nothing.",
		.action = "Follow the platform vendor's ACS settings; rdma_topo from rdma-core "
			  "checks them.",
	},
};

static bool withhold_for(struct diagnosis *diag, const struct hazard *hazard,
			 const struct ports *ports)
{
	struct ports culprits = {};
	struct finding *finding;

	if (hazard->grace_only && diag->snap->system.cpu != CPU_GRACE)
		return false;
	for_each(fn, diag->snap->functions, diag->snap->function_count)
		for_each(port, ports->item, ports->count)
			if (hazard->applies(*fn, *port))
				ports_add(&diag->pool, &culprits, *fn);
	if (!culprits.count)
		return false;

	finding = finding_add(diag, FINDING_FIX_WITHHELD, "no ACS change is offered, because %s.",
			      hazard->reason);
	finding->devices = ports_ids(&diag->pool, &culprits);
	finding_evidence(diag, finding, "%s", name_list(&diag->pool, &finding->devices));
	finding->meaning = hazard->meaning;
	finding->action = hazard->action;
	for_each(earlier, diag->findings, diag->finding_count)
		if (finding_is_about_acs(*earlier) && (*earlier)->severity == SEVERITY_PROBLEM)
			(*earlier)->action = "Do not clear it as things are: see fix-withheld.";
	return true;
}

static const char *setpci(struct pool *pool, const struct edit *edit, uint16_t value)
{
	return pool_printf(pool, "setpci -s %s ECAP_ACS+6.w=%04x:%04x", edit->fn->id,
			   value & edit->mask, edit->mask);
}

static void add_commands(struct diagnosis *diag, struct fix *fix)
{
	for_each(edit, fix->edits.item, fix->edits.count) {
		if (edit->kind != EDIT_ACS)
			continue;
		strings_add(&diag->pool, &fix->commands, setpci(&diag->pool, edit, edit->value));
		strings_add(&diag->pool, &fix->undo,
			    setpci(&diag->pool, edit, edit->fn->acs.control));
	}
	if (diag->snap->system.lockdown == TRI_YES)
		fix->commands_caveat = "This kernel is in lockdown and will refuse setpci: use the "
				       "kernel parameter.";
	else
		fix->commands_caveat = "Run them with the GPUs idle. A reboot, reset or resume "
				       "undoes them, and a kernel in lockdown refuses them.";
}

/* Returns the boot option for the first step, where one is known to be needed. */
static const char *add_iommu_step(struct diagnosis *diag, struct fix *fix, struct pair_set set)
{
	const char *option = cmdline_passthrough_option(&diag->snap->system);

	for_each(pair, set.item, option ? set.count : 0) {
		if ((*pair)->iommu == IOMMU_TRANSLATING) {
			fix->iommu_step = pool_printf(
				&diag->pool,
				"The IOMMU translates, so clearing ACS alone gains nothing. Take "
				"both steps: boot with %s, and clear ACS as below.",
				option);
			edits_add(&diag->pool, &fix->edits,
				  (struct edit){ EDIT_IOMMU, .iommu = IOMMU_IDENTITY });
			return option;
		}
		if ((*pair)->iommu == IOMMU_ACTIVE)
			fix->iommu_step = pool_printf(&diag->pool,
						      "If the IOMMU translates, clearing ACS alone "
						      "gains nothing: boot with %s as well.",
						      option);
	}
	return NULL;
}

static const char *gain_of(struct diagnosis *diag, const struct diagnosis *after,
			   const struct pair *pair)
{
	struct expectation now, then;

	if (!pair_is_of_gpus(pair))
		return "";
	now = expect_both_ways(diag, pair);
	then = expect_both_ways(after, &after->all_pairs.item[pair - diag->all_pairs.item]);
	if (!then.high)
		return "";
	return pool_printf(&diag->pool, " Both ways at once, expect %.0f-%.0f GB/s in all%s.",
			   2 * then.low, 2 * then.high,
			   now.high ? pool_printf(&diag->pool, ", against %.0f-%.0f now",
						  2 * now.low, 2 * now.high) :
				      "");
}

static void describe(struct diagnosis *diag, struct fix *fix, const struct ports *ports)
{
	struct pool *pool = &diag->pool;

	fix->ports = ports_ids(pool, ports);
	fix->change = pool_printf(pool, "Clear ReqRedir, CmpltRedir and EgressCtrl on %s.",
				  ports_phrase(pool, ports));
	fix->cost = "Devices under them can then reach their neighbours past the IOMMU, so assign "
		    "none to a guest.";
	fix->firmware = "Look for \"ACS Control\" or \"ACS Enable\" in the PCIe settings.";
}

void fix_tell_outcome(struct diagnosis *diag, const struct diagnosis *after)
{
	struct pair_set set = pairs_where(diag, pair_is_obstructed);
	struct pool *pool = &diag->pool;

	diag->fix->afterwards = pool_printf(
		pool, "%s will turn round in %s switch.%s",
		set.count == 1 ? "That pair" : pool_printf(pool, "Those %zu pairs", set.count),
		set.count == 1 ? "its" : "their", gain_of(diag, after, set.item[0]));
}

void fix_make(struct diagnosis *diag)
{
	struct pair_set set = pairs_where(diag, pair_is_obstructed);
	struct ports ports = ports_to_clear(&diag->pool, set);
	struct fix *fix;

	if (!ports.count)
		return;
	for_each(hazard, hazards, ARRAY_SIZE(hazards))
		if (withhold_for(diag, hazard, &ports))
			return;

	fix = diag->fix = pool_alloc(&diag->pool, 1, sizeof(*fix));
	/* All three go together: clearing ReqRedir under EgressCtrl would turn a detour into a
	 * block. */
	for_each(port, ports.item, ports.count)
		edits_add(&diag->pool, &fix->edits,
			  (struct edit){ EDIT_ACS, *port, 0, ACS_DETOURS });
	describe(diag, fix, &ports);
	add_commands(diag, fix);
	fix_add_parameter(diag, fix, &ports, add_iommu_step(diag, fix, set));
}
