// SPDX-License-Identifier: MIT
#include "route/hardware.h"
#include "route/links.h"
#include "route/route.h"
#include "diagnose/suspects.h"

#define SUSPECT_MAX 4
#define EITHER (SYMPTOM_FAILURE | SYMPTOM_SLOWNESS)

static bool on_bare_pcie(const struct diagnosis *diag, const struct pair *pair)
{
	return !pair->nvlink && diag->snap->system.guest != TRI_YES;
}

static bool translated(const struct diagnosis *diag, const struct pair *pair)
{
	return pair->translated && diag->snap->system.cpu != CPU_GRACE;
}

static bool behind_narrow_link(const struct diagnosis *diag, const struct pair *pair)
{
	return pair_has_degraded_link(pair);
}

static bool in_guest(const struct diagnosis *diag, const struct pair *pair)
{
	return !pair->nvlink && diag->snap->system.guest == TRI_YES;
}

static bool forced(const struct diagnosis *diag, const struct pair *pair)
{
	return registry_forces_p2p(&diag->snap->system) == TRI_YES;
}

static bool geforce(const struct diagnosis *diag, const struct pair *pair)
{
	return !pair->nvlink && product_is_geforce(pair->from->gpu);
}

static bool iommu_not_shown(const struct diagnosis *diag, const struct pair *pair)
{
	return on_bare_pcie(diag, pair) && diag->snap->system.cpu != CPU_GRACE &&
	       (pair->iommu == IOMMU_UNKNOWN || pair->iommu == IOMMU_ACTIVE);
}

static bool root_port_redirects(const struct diagnosis *diag, const struct pair *pair)
{
	return !pair->nvlink && pair->write.kind == ROUTE_ROOT &&
	       acs_has(function_top(pair->from->fn), ACS_DETOURS);
}

static bool acs_not_shown(const struct diagnosis *diag, const struct pair *pair)
{
	return on_bare_pcie(diag, pair) && pair_has_route(pair, ROUTE_UNKNOWN);
}

static bool by_nvlink(const struct diagnosis *diag, const struct pair *pair)
{
	return pair->nvlink;
}

static bool always(const struct diagnosis *diag, const struct pair *pair)
{
	return true;
}

static bool by_root(const struct diagnosis *diag, const struct pair *pair)
{
	return !pair->nvlink && pair->write.kind == ROUTE_ROOT;
}

/* Likeliest first: what the registers show, then what they cannot rule out. */
static const struct suspect {
	pair_test *applies;
	unsigned int symptoms;
	const char *name, *action;
} suspects[] = {
	{ translated, EITHER, "the translating IOMMU",
	  "End the translation, as iommu-translating says, and test again." },
	{ pair_is_obstructed, EITHER, "ACS at the switch",
	  "Deal with the ACS finding, and test again." },
	{ behind_narrow_link, SYMPTOM_SLOWNESS, "a link that trained below both its ends",
	  "Mend the link, as link-narrow says, and test again." },
	{ forced, SYMPTOM_FAILURE, "ForceP2P, which makes the driver offer P2P unchecked",
	  "Remove ForceP2P from the nvidia module's options, and reload it." },
	{ geforce, SYMPTOM_FAILURE, "a driver that offers P2P on GeForce cards, which lack it",
	  "Install a current, unpatched driver, which refuses P2P here and copies through the "
	  "host." },
	{ in_guest, EITHER,
	  "the hypervisor's mapping of peer memory, which a clique ID does not check",
	  "On the host, check that the GPUs' BARs are mapped for peer DMA; failing that, take the "
	  "clique ID away." },
	{ iommu_not_shown, EITHER, "a translating IOMMU, which nothing here rules out",
	  "Run gpupeer-diagnose on the machine itself to see the IOMMU's mode." },
	{ root_port_redirects, SYMPTOM_FAILURE, "ACS redirect on the root ports",
	  "Try the root ports without redirect, as root-port-acs says." },
	{ acs_not_shown, EITHER, "ACS, whose registers are not visible",
	  "Run gpupeer-diagnose as root to see the ACS registers." },
	{ by_nvlink, EITHER, "an NVLink that is down or in error",
	  "Look at nvidia-smi nvlink --status and --errorcounters." },
	{ always, SYMPTOM_FAILURE, "the driver's version",
	  "Try another driver branch: some releases have lost peer copies." },
	{ by_root, EITHER, "the CPU's own forwarding between root ports",
	  "Update the firmware, and prefer GPUs that share a switch or a socket." },
	{ always, SYMPTOM_SLOWNESS, "other work on the GPUs or their links",
	  "Test again on an idle machine." },
};

static bool applies_to_any(const struct diagnosis *diag, const struct suspect *suspect,
			   struct pair_set set)
{
	for_each(pair, set.item, set.count)
		if (suspect->applies(diag, *pair))
			return true;
	return false;
}

void suspects_rank(struct diagnosis *diag, struct finding *finding, struct pair_set set,
		   enum symptom symptom)
{
	unsigned int rank = 0;

	set = pair_set_peers(diag, set);

	for_each(suspect, suspects, ARRAY_SIZE(suspects)) {
		if (rank == SUSPECT_MAX || !(suspect->symptoms & symptom) ||
		    !applies_to_any(diag, suspect, set))
			continue;
		if (!rank++)
			finding->action = suspect->action;
		finding_evidence(diag, finding, "suspect %u: %s", rank, suspect->name);
	}
}

bool suspects_explain_slowness(const struct diagnosis *diag, const struct pair *pair)
{
	return translated(diag, pair) || pair_is_obstructed(diag, pair) ||
	       behind_narrow_link(diag, pair);
}
