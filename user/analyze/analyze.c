// SPDX-License-Identifier: MIT
#include "analyze/analyze.h"
#include "diagnose/answer.h"
#include "diagnose/checks.h"
#include "route/link_model.h"
#include "fix/fix.h"
#include "diagnose/islands.h"
#include "route/refusal.h"
#include "diagnose/checks/regression.h"

/* Findings of one severity are reported in this order, and the first problem is the answer. */
static void (*const checks[])(struct diagnosis *diag) = {
	check_gpu_lost,
	check_gpu_missing,
	check_dpc,
	check_data_lost,
	check_hang,
	check_test_failed,
	check_not_mapped,
	check_implausible,
	check_bar1,
	check_map_failed,
	check_fabric_manager,
	check_bar_unassigned,
	check_cuda_starts,
	check_egress_block,
	check_redirect,
	check_upstream_forwarding,
	check_iommu_translating,
	check_iommu_faults,
	check_ats_blocked,
	check_bar_reach,
	check_payload,
	check_link_degraded,
	check_nvlink_down,
	check_odd_links,
	check_speed,
	check_odd_figures,
	check_nvlink_errors,
	check_link_errors,
	check_xids,
	check_worker_stuck,
	check_requirements,
	check_capture_cut,
	check_boot_options,
	check_root_port_acs,
	check_registry,
	check_confidential,
	check_guest,
	check_refusals,
	check_peer_limit,
	check_nccl_off,
	check_acs_unreadable,
	check_bound_driver,
	check_iommu_unknown,
	check_link_resting,
	check_link_by_design,
	check_nvlink,
	check_ats_direct,
	check_adapters,
	check_shared_uplink,
	check_nccl_paths,
	check_relaxed_ordering,
	check_tags,
	check_gaps,
};

static bool has_unknown_route(const struct diagnosis *diag, const struct pair *pair)
{
	return pair_uses_pcie(pair) && pair_has_route(pair, ROUTE_UNKNOWN);
}

static enum tri acs_obstructs(struct diagnosis *diag)
{
	if (pairs_where(diag, pair_is_obstructed).count)
		return TRI_YES;
	return pairs_where(diag, has_unknown_route).count ? TRI_UNKNOWN : TRI_NO;
}

/* What concerns only GPUs that are hidden or left out is not this user's problem. */
static void excuse_out_of_scope(struct diagnosis *diag)
{
	for_each(finding, diag->findings, diag->finding_count)
		if ((*finding)->severity == SEVERITY_PROBLEM && (*finding)->out_of_scope &&
		    !(*finding)->in_scope)
			(*finding)->severity = SEVERITY_WARNING;
}

static void order_findings(struct diagnosis *diag)
{
	struct finding **found = diag->findings;
	size_t count = diag->finding_count;

	diag->findings = NULL;
	diag->finding_count = 0;
	for (enum severity severity = SEVERITY_PROBLEM; severity <= SEVERITY_NOTE; severity++)
		for_each(finding, found, count)
			if ((*finding)->severity == severity)
				*pool_push(&diag->pool, diag->findings, diag->finding_count) =
					*finding;
}

void analyze(struct diagnosis *diag, const struct snapshot *snap)
{
	diag->snap = snap;
	pairs_make(diag);
	refusals_find(diag);
	expect_all(diag);
	diag->acs_obstructs = acs_obstructs(diag);

	for_each(check, checks, ARRAY_SIZE(checks))
		(*check)(diag);
	fix_make(diag);
	islands_find(diag);
	excuse_out_of_scope(diag);
	if (snap->baseline) {
		_cleanup_(diagnosis_release) struct diagnosis good = {};

		analyze(&good, snap->baseline);
		regress_find(diag, &good);
	}
	order_findings(diag);
	answer_make(diag);
}
