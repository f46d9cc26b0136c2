/* SPDX-License-Identifier: MIT */
/* Why a call failed, in words for the user. */
#pragma once

#include "base/util.h"

struct error {
	char text[1024];
};

/* Sets the message, with control characters replaced, and returns -@code. */
int error_set(struct error *error, int code, const char *format, ...) _printf_(3, 4);
