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
static const struct rule {
	pair_test *applies;
	unsigned int symptoms;
	struct suspect suspect;
	const char *action;
} rules[] = {
	/* clang-format off */
	{ translated, EITHER,
	  { "iommu-translating", CERTAINTY_LIKELY, "the translating IOMMU", COMMAND_IOMMU },
	  "End the translation, as iommu-translating says, and test again." },
	{ pair_is_obstructed, EITHER,
	  { "acs-redirect", CERTAINTY_LIKELY, "ACS at the switch", COMMAND_LSPCI },
	  "Deal with the ACS finding, and test again." },
	{ behind_narrow_link, SYMPTOM_SLOWNESS,
	  { "link-narrow", CERTAINTY_LIKELY, "a link that trained below both its ends", COMMAND_LSPCI },
	  "Mend the link, as link-narrow says, and test again." },
	{ forced, SYMPTOM_FAILURE,
	  { "registry-override", CERTAINTY_LIKELY, "ForceP2P, which makes the driver offer P2P unchecked",
	    "modprobe --showconfig | grep NVreg_" },
	  "Remove ForceP2P from the nvidia module's options, and reload it." },
	{ geforce, SYMPTOM_FAILURE,
	  { "geforce", CERTAINTY_LIKELY, "a driver that offers P2P on GeForce cards, which lack it",
	    "cat /proc/driver/nvidia/version" },
	  "Install a current, unpatched driver, which refuses P2P here and copies through the host." },
	{ in_guest, EITHER,
	  { "virtual-machine", CERTAINTY_POSSIBLE,
	    "the hypervisor's mapping of peer memory, which a clique ID does not check", "gpupeer-diagnose --passive" },
	  "On the host, check that the GPUs' BARs are mapped for peer DMA; failing that, take the clique ID away." },
	{ iommu_not_shown, EITHER,
	  { "iommu-translating", CERTAINTY_POSSIBLE, "a translating IOMMU, which nothing here rules out", COMMAND_IOMMU },
	  "Run gpupeer-diagnose on the machine itself to see the IOMMU's mode." },
	{ root_port_redirects, SYMPTOM_FAILURE,
	  { "root-port-acs", CERTAINTY_POSSIBLE, "ACS redirect on the root ports", COMMAND_LSPCI },
	  "Try the root ports without redirect, as root-port-acs says." },
	{ acs_not_shown, EITHER,
	  { "acs-redirect", CERTAINTY_POSSIBLE, "ACS, whose registers are not visible", COMMAND_LSPCI },
	  "Run gpupeer-diagnose as root to see the ACS registers." },
	{ by_nvlink, EITHER,
	  { "nvlink-down", CERTAINTY_POSSIBLE, "an NVLink that is down or in error", "nvidia-smi nvlink --status" },
	  "Look at nvidia-smi nvlink --status and --errorcounters." },
	{ always, SYMPTOM_FAILURE,
	  { "driver-version", CERTAINTY_POSSIBLE, "the driver's version", "cat /proc/driver/nvidia/version" },
	  "Try another driver branch: some releases have lost peer copies." },
	{ by_root, EITHER,
	  { "root-complex", CERTAINTY_POSSIBLE, "the CPU's own forwarding between root ports" },
	  "Update the firmware, and prefer GPUs that share a switch or a socket." },
	{ always, SYMPTOM_SLOWNESS,
	  { "other-work", CERTAINTY_POSSIBLE, "other work on the GPUs or their links", "nvidia-smi -q" },
	  "Test again on an idle machine." },
	/* clang-format on */
};

static bool applies_to_any(const struct diagnosis *diag, const struct rule *rule,
			   struct pair_set set)
{
	for_each(pair, set.item, set.count)
		if (rule->applies(diag, *pair))
			return true;
	return false;
}

void suspects_rank(struct diagnosis *diag, struct finding *finding, struct pair_set set,
		   enum symptom symptom)
{
	set = pair_set_peers(diag, set);
	for_each(rule, rules, ARRAY_SIZE(rules)) {
		if (finding->suspect_count == SUSPECT_MAX || !(rule->symptoms & symptom) ||
		    !applies_to_any(diag, rule, set))
			continue;
		if (!finding->suspect_count)
			finding->action = rule->action;
		finding_suspect(diag, finding, rule->suspect);
	}
}

bool suspects_explain_slowness(const struct diagnosis *diag, const struct pair *pair)
{
	return translated(diag, pair) || pair_is_obstructed(diag, pair) ||
	       behind_narrow_link(diag, pair);
}
