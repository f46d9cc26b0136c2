/* SPDX-License-Identifier: MIT */
/* Decodes a function's configuration space, wherever the bytes came from. */
#pragma once

#include "model/function.h"

#define CONFIG_SIZE 4096

/*
 * Sets every fact of @fn that the first @length bytes of its configuration space show, and leaves
 * the others as they were. A capability is absent only if its whole list was seen. A function that
 * reads as all ones is gone, and shows nothing.
 */
void config_decode(struct function *fn, const uint8_t *bytes, size_t length);

/* Whether @fn is one of Intel's chipset root ports that have ACS control at +8 instead of +6. */
bool config_acs_is_wide(const struct function *fn);
