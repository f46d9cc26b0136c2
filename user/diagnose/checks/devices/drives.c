// SPDX-License-Identifier: MIT
/* NVMe drives, whose routes count only where GPUDirect Storage is in use. */
#include "diagnose/checks.h"
#include "diagnose/checks/devices/nearest.h"
#include "route/ports.h"

void check_drives(struct diagnosis *diag)
{
	bool in_use = kind_is_in_use(diag->snap, ENDPOINT_DRIVE);
	struct finding *finding;

	if (!diag->nearest[ENDPOINT_DRIVE].count || (!in_use && !diag->pairs[ENDPOINT_DRIVE].count))
		return;
	if (in_use)
		finding = finding_add(diag, FINDING_NVME_DRIVES,
				      "the routes of NVMe drives count, for GPUDirect Storage.");
	else
		finding = finding_add(diag, FINDING_NVME_DRIVES,
				      "NVMe drives share the GPUs' switches.");
	finding_nearest(diag, finding, ENDPOINT_DRIVE);
}

static struct pair_set dormant_with_route(struct diagnosis *diag, enum route_kind kind)
{
	struct pair_set set = {};

	for_each_pair(pair, diag, ENDPOINT_DRIVE)
		if (pair->dormant && pair_has_route(pair, kind))
			pair_set_add(diag, &set, pair);
	return set;
}

/* The verdicts say what the routes are. Those pairs are out of scope, so it is no problem. */
void check_dormant_drives(struct diagnosis *diag)
{
	struct pair_set set = dormant_with_route(diag, ROUTE_REDIRECTED);
	struct pair_set blocked = dormant_with_route(diag, ROUTE_BLOCKED);
	struct finding *finding;
	struct ports ports;

	for_each(pair, blocked.item, blocked.count)
		pair_set_add(diag, &set, *pair);
	if (!set.count)
		return;
	ports = ports_to_clear(&diag->pool, set);
	finding = finding_add(
		diag, FINDING_DRIVE_REDIRECT,
		"ACS at %s is in the way of %s, which matters only for GPUDirect Storage.",
		ports_phrase(&diag->pool, &ports), pairs_phrase(diag, set));
	finding->devices = ports_ids(&diag->pool, &ports);
	finding->severity = SEVERITY_PROBLEM;
	finding_blame(diag, finding, set, VERDICT_DEGRADED);
	finding_blame(diag, finding, blocked, VERDICT_BROKEN);
	finding->severity = SEVERITY_NOTE;
}
