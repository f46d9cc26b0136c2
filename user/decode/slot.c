// SPDX-License-Identifier: MIT
#include "decode/slot.h"

/* Offsets in a record of type 9 (SMBIOS 3.8, 7.10). The address came with version 2.6. */
enum {
	SLOT_LENGTH = 0x01,
	SLOT_DESIGNATION = 0x04,
	SLOT_SEGMENT = 0x0d,
	SLOT_BUS = 0x0f,
	SLOT_DEVICE_FUNCTION = 0x10,
};

#define NO_SEGMENT 0xffff

bool slot_from_smbios(const uint8_t *record, size_t size, struct smbios_slot *slot)
{
	const char *end = (const char *)record + size, *name;

	if (size <= SLOT_DEVICE_FUNCTION || record[SLOT_LENGTH] <= SLOT_DEVICE_FUNCTION ||
	    record[SLOT_LENGTH] >= size || !record[SLOT_DESIGNATION])
		return false;
	/* The record's strings follow its fields, and are numbered from 1. */
	name = (const char *)record + record[SLOT_LENGTH];
	for (unsigned int number = 1; number < record[SLOT_DESIGNATION] && name < end; number++)
		name += strlen(name) + 1;
	slot->name = name;
	slot->address = (struct address){
		.domain = record[SLOT_SEGMENT] | record[SLOT_SEGMENT + 1] << 8,
		.bus = record[SLOT_BUS],
		.device = record[SLOT_DEVICE_FUNCTION] >> 3,
		.function = record[SLOT_DEVICE_FUNCTION] & 7,
	};
	return name < end && *name && slot->address.domain != NO_SEGMENT;
}

/* 0 is no slot at all, and Linux adds "-1", "-2" and so on to a number that is given twice. */
bool slot_number_is_telling(const char *name)
{
	return *name && !streq(name, "0") && !strchr(name, '-');
}
