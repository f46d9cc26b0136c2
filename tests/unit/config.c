// SPDX-License-Identifier: MIT
/* The decoder of configuration space, on bytes laid out by the PCIe specification. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <cmocka.h>

#include "decode/config.h"

#define EXPRESS 0x40
#define ACS 0x200

static uint8_t space[CONFIG_SIZE];

static void put(size_t offset, uint32_t value)
{
	for (size_t i = 0; i < 4; i++)
		space[offset + i] = value >> 8 * i;
}

/* A switch's downstream port with AER, ACS with 40 bits of egress vector, and DPC. */
static int lay_out_port(void **state)
{
	memset(space, 0, sizeof(space));
	put(0x00, 0x874710b5);
	put(0x04, 0x00100000);
	put(0x08, 0x06040000);
	put(0x0c, 0x00010000);
	put(0x18, 0x00050402);
	put(0x34, EXPRESS);
	put(EXPRESS, 0x00620010);
	put(EXPRESS + 0x08, 0x00002030);
	put(EXPRESS + 0x0c, 0x21000104);
	put(EXPRESS + 0x10, 0x00830000);
	put(EXPRESS + 0x24, 0x00010000);
	put(0x100, ACS << 20 | 0x10001);
	put(0x104, 0x00300000);
	put(0x108, 0x00100000);
	put(ACS, 0x300 << 20 | 0x1000d);
	put(ACS + 4, 0x003d287f);
	put(ACS + 8, 0x00000100);
	put(ACS + 12, 0xffffff02);
	put(0x300, 0x1001d);
	put(0x308, 1);
	return 0;
}

static struct function decode(size_t length)
{
	struct function fn = {};

	config_decode(&fn, space, length);
	return fn;
}

static void decodes_a_port(void **state)
{
	struct function fn = decode(CONFIG_SIZE);

	assert_int_equal(fn.type, PORT_DOWNSTREAM);
	assert_int_equal(fn.secondary.value, 4);
	assert_int_equal(fn.subordinate.value, 5);
	assert_int_equal(fn.port_number.value, 0x21);
	assert_memory_equal(&fn.best_link, (&(struct link){ 4, 16 }), sizeof(fn.link));
	assert_memory_equal(&fn.link, (&(struct link){ 3, 8 }), sizeof(fn.link));
	assert_int_equal(fn.max_payload, 256);
	assert_int_equal(fn.max_read_request, 512);
	assert_int_equal(fn.relaxed_ordering, TRI_YES);
	assert_int_equal(fn.tag10_completer, TRI_YES);
	assert_int_equal(fn.tag10_requester, TRI_NO);
	assert_int_equal(fn.aer_uncorrectable.value, 1 << 21);
	assert_int_equal(fn.dpc_triggered, TRI_YES);
	assert_int_equal(fn.ats_enabled, TRI_NO);
	assert_int_equal(fn.acs.control, 0x3d);
	assert_true(fn.acs.vector_known);
	assert_memory_equal(fn.acs.vector, ((uint8_t[32]){ 0, 1, 0, 0, 2 }), 32);
}

static void no_length_makes_acs_absent(void **state)
{
	for (size_t length = 0; length <= CONFIG_SIZE; length++) {
		struct function fn = decode(length);

		assert_int_equal(fn.acs.presence, length >= ACS + 8 ? PRESENT : UNREADABLE);
		assert_int_equal(fn.acs.vector_known, length >= ACS + 13);
	}
}

static void acs_is_absent_only_from_a_whole_list(void **state)
{
	static const struct {
		uint32_t first_header;
		enum presence presence;
	} cases[] = {
		{ 0, ABSENT },
		{ 0x300 << 20 | 0x10001, ABSENT },
		{ UINT32_MAX, UNREADABLE },
		{ 0x100 << 20 | 0x10001, UNREADABLE }, /* a loop */
		{ 0x040 << 20 | 0x10001, UNREADABLE }, /* out of the extended space */
		{ 0x874710b5, UNREADABLE },	       /* the first 256 bytes again */
	};

	for_each(each, cases, ARRAY_SIZE(cases)) {
		put(0x100, each->first_header);
		assert_int_equal(decode(CONFIG_SIZE).acs.presence, each->presence);
	}
}

static void a_conventional_bridge_has_no_acs(void **state)
{
	put(EXPRESS, 0x0001);
	assert_int_equal(decode(64).acs.presence, UNREADABLE);
	assert_int_equal(decode(256).acs.presence, ABSENT);
	assert_int_equal(decode(256).type, PORT_BRIDGE);
	put(EXPRESS, EXPRESS << 8 | 0x01);
	assert_int_equal(decode(256).acs.presence, UNREADABLE);
}

static void all_ones_changes_nothing(void **state)
{
	struct function fn = { .vendor = VENDOR_NVIDIA, .max_payload = 256 };

	put(ACS + 4, UINT32_MAX);
	assert_int_equal(decode(CONFIG_SIZE).acs.presence, UNREADABLE);
	memset(space, 0xff, sizeof(space));
	config_decode(&fn, space, CONFIG_SIZE);
	assert_int_equal(fn.vendor, VENDOR_NVIDIA);
	assert_int_equal(fn.max_payload, 256);
	assert_int_equal(fn.acs.presence, UNREADABLE);
	assert_false(fn.is_virtual);
}

static void intel_chipset_ports_have_control_at_8(void **state)
{
	put(0x00, 0xa2908086);
	put(EXPRESS, 0x00420010);
	put(ACS + 4, 0x0000000f);
	put(ACS + 8, 0x0000000d);
	assert_int_equal(decode(CONFIG_SIZE).acs.control, 0x0d);
	put(0x00, 0xa2a08086);
	assert_int_equal(decode(CONFIG_SIZE).acs.control, 0);
}

static void decodes_a_gpu(void **state)
{
	struct function fn;

	memset(space, 0, sizeof(space));
	put(0x00, 0x233010de);
	put(0x04, 0x00100000);
	put(0x08, 0x03020000);
	put(0x10, 0x93000000);
	put(0x14, 0x0000000c);
	put(0x18, 0x00000380);
	put(0x1c, 0x0000000c);
	put(0x24, 0x0000b001);
	put(0x34, 0xc8);
	put(0xc8, 0x50080009);
	put(0xcc, 5 << 19 | 0x5032);
	fn = decode(256);
	assert_true(function_is_gpu(&fn));
	assert_int_equal(fn.bars[0].base, 0x93000000);
	assert_int_equal(fn.bars[1].base, 0x38000000000);
	assert_true(fn.bars[3].unassigned && !fn.bars[2].unassigned && !fn.bars[5].base);
	assert_true(fn.clique.known && fn.clique.value == 5);

	put(0x00, UINT32_MAX);
	assert_true(decode(256).is_virtual);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test_setup(decodes_a_port, lay_out_port),
		cmocka_unit_test_setup(no_length_makes_acs_absent, lay_out_port),
		cmocka_unit_test_setup(acs_is_absent_only_from_a_whole_list, lay_out_port),
		cmocka_unit_test_setup(a_conventional_bridge_has_no_acs, lay_out_port),
		cmocka_unit_test_setup(all_ones_changes_nothing, lay_out_port),
		cmocka_unit_test_setup(intel_chipset_ports_have_control_at_8, lay_out_port),
		cmocka_unit_test(decodes_a_gpu),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
