// SPDX-License-Identifier: MIT
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "decode/slot.h"

/* The second of its strings names the slot of 0001:3b:02.1. */
static const uint8_t record[] =
	"\x09\x11\x00\x09\x02\xb6\x0d\x04\x04\x03\x00\x04\x01\x01\x00\x3b\x11"
	"other\0CPU1 SLOT3\0";

static void a_record_gives_its_name_and_address(void **state)
{
	char address[ADDRESS_SIZE];
	struct smbios_slot slot;

	assert_true(slot_from_smbios(record, sizeof(record) - 1, &slot));
	assert_string_equal(slot.name, "CPU1 SLOT3");
	assert_string_equal(address_format(slot.address, address), "0001:3b:02.1");
}

static void a_record_that_lacks_either_gives_nothing(void **state)
{
	static const struct {
		size_t offset;
		uint8_t bytes[2];
	} faults[] = {
		{ 1, { 0x0d } },	/* from before version 2.6 */
		{ 1, { 0xf0 } },	/* longer than its file */
		{ 4, { 0, 0xb6 } },	/* no name */
		{ 4, { 9, 0xb6 } },	/* a string that is not there */
		{ 13, { 0xff, 0xff } }, /* an empty slot */
	};

	for_each(fault, faults, ARRAY_SIZE(faults)) {
		uint8_t copy[sizeof(record)];
		struct smbios_slot slot;

		memcpy(copy, record, sizeof(copy));
		memcpy(copy + fault->offset, fault->bytes, sizeof(fault->bytes));
		assert_false(slot_from_smbios(copy, sizeof(copy) - 1, &slot));
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_record_gives_its_name_and_address),
		cmocka_unit_test(a_record_that_lacks_either_gives_nothing),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
