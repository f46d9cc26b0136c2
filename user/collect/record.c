// SPDX-License-Identifier: MIT
/* What makes a report a record: when it was made, of which board, and each card's slot. */
#include <glob.h>
#include <time.h>
#include <unistd.h>

#include "base/text.h"
#include "collect/file.h"
#include "collect/sources.h"
#include "decode/slot.h"

#define DMI "/sys/class/dmi/id/"
#define SLOTS "/sys/bus/pci/slots/"

static void name_numbered_slots(struct snapshot *snap)
{
	glob_t found = {};

	glob(SLOTS "*", 0, NULL, &found);
	for_each(path, found.gl_pathv, found.gl_pathc) {
		const char *name = *path + strlen(SLOTS);
		struct contents address; /* of a device, with no function: 0000:3b:00 */

		if (!slot_number_is_telling(name) || !file_read(&address, "%s/address", *path))
			continue;
		for_each(fn, snap->functions, snap->function_count)
			if (!strncmp((*fn)->id, address.text, strlen(address.text)))
				(*fn)->slot = text_keep(&snap->pool, name, TEXT_MAX);
	}
	globfree(&found);
}

static void name_card(struct snapshot *snap, const struct smbios_slot *slot)
{
	const struct function *named = snapshot_find_function(snap, slot->address);
	bool is_port = named && (named->type == PORT_ROOT || named->type == PORT_DOWNSTREAM);

	for_each(fn, snap->functions, named ? snap->function_count : 0)
		if (is_port ? (*fn)->parent == named : *fn == named)
			(*fn)->slot = text_keep(&snap->pool, slot->name, TEXT_MAX);
}

/* Only root may read these, and they are what is printed on the board. */
static void name_printed_slots(struct snapshot *snap)
{
	glob_t found = {};

	glob("/sys/firmware/dmi/entries/9-*/raw", 0, NULL, &found);
	for_each(path, found.gl_pathv, found.gl_pathc) {
		uint8_t record[1024] = {};
		struct smbios_slot slot;
		int fd = file_open("%s", *path);
		ssize_t size;

		if (fd < 0)
			continue;
		size = read(fd, record, sizeof(record) - 1);
		close(fd);
		if (size > 0 && slot_from_smbios(record, size, &slot))
			name_card(snap, &slot);
	}
	globfree(&found);
}

static const char *board_name(struct pool *pool)
{
	struct contents vendor, model;

	if (!file_read(&vendor, DMI "board_vendor") || !file_read(&model, DMI "board_name"))
		return NULL;
	return text_keep(pool, pool_printf(pool, "%s %s", vendor.text, model.text), TEXT_MAX);
}

void record_collect(struct snapshot *snap)
{
	char date[sizeof("2027-01-31T09:30:00Z")];
	struct contents bios;
	time_t now = time(NULL);

	if (strftime(date, sizeof(date), "%FT%TZ", gmtime(&now)))
		snap->session.date = text_keep(&snap->pool, date, sizeof(date));
	snap->session.version = GPUPEER_VERSION;
	snap->system.board = board_name(&snap->pool);
	snap->system.bios = text_keep(&snap->pool, file_read(&bios, DMI "bios_version"), TEXT_MAX);
	name_numbered_slots(snap);
	name_printed_slots(snap);
}
