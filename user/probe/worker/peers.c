// SPDX-License-Identifier: MIT
/*
 * A GPU has few peer slots, and other programs want them too, so a mapping lasts only while the
 * steps need it. Like the programs that use P2P, a step maps each of its pairs both ways.
 */
#include "probe/worker/device.h"

static bool needed(const struct mailbox *mailbox, int a, int b)
{
	if (mailbox->method.mode == MODE_STAGED)
		return false;
	for_each(transfer, mailbox->transfers, mailbox->transfer_count)
		if ((transfer->from == a && transfer->to == b) ||
		    (transfer->from == b && transfer->to == a))
			return true;
	return false;
}

/* Opening and closing a CUDA IPC handle may turn peer access on and off as well. */
static bool check_unless(const char *call, cu_result result, cu_result harmless)
{
	return result == harmless || cu_check(call, result);
}

static void release_unneeded(const struct mailbox *mailbox)
{
	for (int from = 0; from < (int)mailbox->gpu_count; from++)
		for (int to = 0; to < (int)mailbox->gpu_count; to++) {
			struct device *device = device_at(from);

			if (!device->maps[to] || needed(mailbox, from, to))
				continue;
			worker_note("disabling peer access");
			device_enter(device);
			if (!cu_last_error.code)
				check_unless("cuCtxDisablePeerAccess",
					     libcuda.cuCtxDisablePeerAccess(device_at(to)->context),
					     CU_PEER_ACCESS_IS_OFF);
			device->maps[to] = false;
		}
}

/* Failing to map leaves the contexts usable, so it is the flow's failure and not the worker's. */
static struct cu_error map(int from, int to)
{
	struct device *device = device_at(from);

	if (!device->maps[to]) {
		worker_note("enabling peer access");
		device_enter(device);
		device->maps[to] =
			check_unless("cuCtxEnablePeerAccess",
				     libcuda.cuCtxEnablePeerAccess(device_at(to)->context, 0),
				     CU_PEER_ACCESS_IS_ON);
	}
	return cu_recover();
}

bool peers_map(struct mailbox *mailbox)
{
	release_unneeded(mailbox);
	if (cu_last_error.code)
		return false;
	for_each(transfer, mailbox->transfers, mailbox->transfer_count) {
		if (transfer->to == HOST_SLOT || mailbox->method.mode == MODE_STAGED)
			continue;
		transfer->map_error = map(transfer->from, transfer->to);
		if (transfer->map_error.code)
			return false;
		/* If the way back fails, its own test will say so. */
		if (mailbox->gpus[transfer->to].facts.peers[transfer->from].access == TRI_YES)
			map(transfer->to, transfer->from);
	}
	return true;
}
