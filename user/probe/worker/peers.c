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
	for_each(leg, mailbox->legs, mailbox->leg_count)
		if ((leg->from == a && leg->to == b) || (leg->from == b && leg->to == a))
			return true;
	return false;
}

static void release_unneeded(const struct mailbox *mailbox)
{
	for (int from = 0; from < (int)mailbox->card_count; from++)
		for (int to = 0; to < (int)mailbox->card_count; to++) {
			struct device *device = device_at(from);

			if (!device->maps[to] || needed(mailbox, from, to))
				continue;
			worker_note("disabling peer access");
			device_enter(device);
			CU(cuCtxDisablePeerAccess, device_at(to)->context);
			device->maps[to] = false;
		}
}

/* Failing to map leaves the contexts usable, so it is the leg's failure and not the worker's. */
static struct failure map(int from, int to)
{
	struct device *device = device_at(from);

	if (!device->maps[to]) {
		worker_note("enabling peer access");
		device_enter(device);
		device->maps[to] = CU(cuCtxEnablePeerAccess, device_at(to)->context, 0);
	}
	return cu_recover();
}

bool peers_map(struct mailbox *mailbox)
{
	release_unneeded(mailbox);
	if (cu_failure.code)
		return false;
	for_each(leg, mailbox->legs, mailbox->leg_count) {
		if (leg->to == HOST_SLOT || mailbox->method.mode == MODE_STAGED)
			continue;
		leg->map_failure = map(leg->from, leg->to);
		if (leg->map_failure.code)
			return false;
		/* If the way back fails, its own test will say so. */
		if (mailbox->cards[leg->to].facts.peers[leg->from].access == TRI_YES)
			map(leg->to, leg->from);
	}
	return true;
}
