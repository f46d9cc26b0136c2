// SPDX-License-Identifier: MIT
#include <stdarg.h>
#include <stdio.h>

#include "base/error.h"
#include "base/text.h"

int error_set(struct error *error, int code, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	vsnprintf(error->text, sizeof(error->text), format, args);
	va_end(args);
	text_defuse(error->text);
	return -code;
}
