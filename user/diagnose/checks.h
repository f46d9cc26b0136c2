/* SPDX-License-Identifier: MIT */
/* The checks. Each looks for one cause and adds at most a finding or two; analyze.c lists them. */
#pragma once

#include "diagnose/finding.h"

#define COMMAND_LSPCI "sudo lspci -nnDvvvxxxx >lspci.txt"

/* check_transfers.c */
void check_data_lost(struct diagnosis *diag);
void check_hang(struct diagnosis *diag);
void check_test_failed(struct diagnosis *diag);
void check_not_mapped(struct diagnosis *diag);
void check_map_failed(struct diagnosis *diag);

/* check_speed.c */
void check_implausible(struct diagnosis *diag);
void check_speed(struct diagnosis *diag);

/* check_siblings.c */
void check_odd_figures(struct diagnosis *diag);
void check_odd_links(struct diagnosis *diag);

/* check_gpus.c */
void check_gpu_lost(struct diagnosis *diag);
void check_gpu_missing(struct diagnosis *diag);

/* check_nvlink.c */
void check_nvlink(struct diagnosis *diag);
void check_nvlink_down(struct diagnosis *diag);
void check_nvlink_errors(struct diagnosis *diag);

/* check_require.c */
void check_requirements(struct diagnosis *diag);

/* check_acs.c */
void check_egress_block(struct diagnosis *diag);
void check_redirect(struct diagnosis *diag);
void check_upstream_forwarding(struct diagnosis *diag);
void check_acs_unreadable(struct diagnosis *diag);
void check_root_port_acs(struct diagnosis *diag);

/* check_boot.c */
void check_boot_options(struct diagnosis *diag);

/* check_iommu.c */
void check_iommu_translating(struct diagnosis *diag);
void check_iommu_unknown(struct diagnosis *diag);
void check_ats_blocked(struct diagnosis *diag);
void check_ats_direct(struct diagnosis *diag);

/* check_errors.c */
void check_dpc(struct diagnosis *diag);
void check_iommu_faults(struct diagnosis *diag);
void check_xids(struct diagnosis *diag);
void check_link_errors(struct diagnosis *diag);

/* check_links.c */
void check_link_degraded(struct diagnosis *diag);
void check_link_resting(struct diagnosis *diag);
void check_link_by_design(struct diagnosis *diag);
void check_shared_uplink(struct diagnosis *diag);

/* check_packets.c */
void check_payload(struct diagnosis *diag);
void check_relaxed_ordering(struct diagnosis *diag);
void check_tags(struct diagnosis *diag);

/* check_bars.c */
void check_bar_unassigned(struct diagnosis *diag);
void check_bar_reach(struct diagnosis *diag);
void check_bar1(struct diagnosis *diag);

/* check_refusals.c */
void check_refusals(struct diagnosis *diag);
void check_peer_limit(struct diagnosis *diag);

/* check_driver.c */
void check_fabric_manager(struct diagnosis *diag);
void check_cuda_starts(struct diagnosis *diag);
void check_worker_stuck(struct diagnosis *diag);
void check_bound_driver(struct diagnosis *diag);
void check_registry(struct diagnosis *diag);

/* check_platform.c */
void check_guest(struct diagnosis *diag);
void check_confidential(struct diagnosis *diag);
void check_adapters(struct diagnosis *diag);
void check_nccl_off(struct diagnosis *diag);
void check_nccl_paths(struct diagnosis *diag);

/* gaps.c */
void check_capture_cut(struct diagnosis *diag);
void check_gaps(struct diagnosis *diag);
