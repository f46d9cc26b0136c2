// SPDX-License-Identifier: MIT
/* What CUDA says without a context. Its order of GPUs is its own, so all is joined on addresses. */
#include <stdio.h>

#include <stdlib.h>

#include "probe/worker/worker.h"

struct listed {
	struct card *card;
	int device;
};

static size_t list_devices(struct mailbox *mailbox, struct listed list[static GPU_MAX])
{
	size_t listed = 0;
	int count = 0;

	CU(cuDeviceGetCount, &count);
	for (int ordinal = 0; ordinal < count && listed < GPU_MAX; ordinal++) {
		char id[32] = "";
		int device = 0;

		CU(cuDeviceGet, &device, ordinal);
		CU(cuDeviceGetPCIBusId, id, sizeof(id), device);
		list[listed] = (struct listed){ worker_card(mailbox, id), device };
		listed += list[listed].card != NULL;
	}
	return listed;
}

int cuda_device_of(struct mailbox *mailbox, const struct card *card)
{
	struct listed list[GPU_MAX];
	size_t count = list_devices(mailbox, list);

	for_each(entry, list, count)
		if (entry->card == card)
			return entry->device;
	cu_fail(CU_INVALID_DEVICE, "CUDA no longer lists it");
	return 0;
}

/* As CUDA_VISIBLE_DEVICES takes it. */
static void spell_uuid(char *text, const cu_uuid *uuid)
{
	text = stpcpy(text, "GPU");
	for (size_t i = 0; i < sizeof(uuid->bytes); i++) {
		bool dash = i == 0 || i == 4 || i == 6 || i == 8 || i == 10;

		text += sprintf(text, "%s%02x", dash ? "-" : "", uuid->bytes[i]);
	}
}

static void ask_device(struct card *card, int device)
{
	struct gpu *gpu = &card->facts;
	cu_uuid uuid;
	int value;

	gpu->visible = TRI_YES;
	if (!card->name[0])
		libcuda.cuDeviceGetName(card->name, sizeof(card->name), device);
	if (gpu->mig != TRI_YES && !libcuda.cuDeviceGetUuid(&uuid, device))
		spell_uuid(card->uuid, &uuid);
	if (!libcuda.cuDeviceGetAttribute(&value, CU_COPY_ENGINES, device))
		gpu->copy_engines = value;
	if (!libcuda.cuDeviceGetAttribute(&value, CU_COMPUTE_MODE, device))
		gpu->compute_mode = value == CU_MODE_SHARED	? COMPUTE_SHARED :
				    value == CU_MODE_PROHIBITED ? COMPUTE_PROHIBITED :
								  COMPUTE_EXCLUSIVE;
}

/* CUDA reads CUDA_VISIBLE_DEVICES as far as the first item that is none of its @count GPUs. */
static bool variable_hides_some(size_t count)
{
	const char *item = getenv("CUDA_VISIBLE_DEVICES");
	size_t named = 0;

	if (!item)
		return false;
	for (; item; item = strchr(item, ',')) {
		char *end;
		unsigned long number;

		item += strspn(item, ", ");
		number = strtoul(item, &end, 10);
		if (end == item ? strncmp(item, "GPU-", 4) != 0 : number >= count)
			break;
		named++;
	}
	return named < count;
}

/* NVML ignores the variable, so a GPU that it lacks as well is not hidden by it. */
static enum hiding hiding_of(const struct mailbox *mailbox, const struct card *card)
{
	size_t listed = 0;

	if (card->facts.hidden_by)
		return card->facts.hidden_by;
	for_each(other, mailbox->cards, mailbox->card_count)
		listed += other->nvml_lists;
	if (listed && !card->nvml_lists)
		return HIDING_NONE;
	if (variable_hides_some(listed ? listed : mailbox->card_count))
		return HIDING_VARIABLE;
	return HIDING_NONE;
}

/*
 * CUDA lists at most a slice of a GPU in MIG mode, and never a lost one: neither is hidden by
 * choice. MIG is also the first thing for which the driver refuses a pair.
 */
static void judge_unlisted(struct mailbox *mailbox, size_t slot)
{
	struct gpu *gpu = &mailbox->cards[slot].facts;

	if (gpu->visible != TRI_YES && gpu->mig != TRI_YES && gpu->lost != TRI_YES) {
		gpu->visible = TRI_NO;
		gpu->hidden_by = hiding_of(mailbox, &mailbox->cards[slot]);
	}
	for (size_t other = 0; gpu->mig == TRI_YES && other < mailbox->card_count; other++)
		if (other != slot && gpu->peers[other].access == TRI_UNKNOWN)
			gpu->peers[other].access = mailbox->cards[other].facts.peers[slot].access =
				TRI_NO;
}

void survey_cuda(struct mailbox *mailbox)
{
	struct listed list[GPU_MAX];
	size_t count = list_devices(mailbox, list);
	int can;

	if (cu_failure.code)
		return;
	for_each(from, list, count) {
		worker_note("asking CUDA about peer access");
		ask_device(from->card, from->device);
		for_each(to, list, count)
			if (to->card != from->card &&
			    !libcuda.cuDeviceCanAccessPeer(&can, from->device, to->device))
				from->card->facts.peers[to->card - mailbox->cards].access =
					tri_of(can);
	}
	for (size_t slot = 0; slot < mailbox->card_count; slot++)
		judge_unlisted(mailbox, slot);
}

/* If NVML has no GPU either, the driver is out of reach, which says nothing of any one GPU. */
void survey_no_device(struct mailbox *mailbox)
{
	bool meant = mailbox->card_count > 0, listed = false;

	for_each(card, mailbox->cards, mailbox->card_count) {
		meant &= hiding_of(mailbox, card) != HIDING_NONE;
		listed |= card->nvml_lists;
	}
	if (meant || listed)
		for (size_t slot = 0; slot < mailbox->card_count; slot++)
			judge_unlisted(mailbox, slot);
	if (!meant)
		cu_check("cuInit", CU_NO_DEVICE);
}
