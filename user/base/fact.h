/* SPDX-License-Identifier: MIT */
/*
 * The types that facts are made of. Zero always means "not known", so a fact that nobody
 * supplied can never read as "off".
 */
#pragma once

#include "base/util.h"

enum tri {
	TRI_UNKNOWN,
	TRI_NO,
	TRI_YES
};

/* Whether a function has a capability. */
enum presence {
	UNREADABLE,
	ABSENT,
	PRESENT
};

/* A number for which zero is a real value. */
struct opt {
	bool known;
	uint32_t value;
};

static inline enum tri tri_of(bool value)
{
	return value ? TRI_YES : TRI_NO;
}

static inline struct opt opt_of(uint32_t value)
{
	return (struct opt){ .known = true, .value = value };
}

/* True only if both are known. */
static inline bool opt_differ(struct opt a, struct opt b)
{
	return a.known && b.known && a.value != b.value;
}

/* Whether nothing is known of a member or a record. */
static inline bool is_zero(const void *bytes, size_t size)
{
	for_each(byte, (const uint8_t *)bytes, size)
		if (*byte)
			return false;
	return true;
}
