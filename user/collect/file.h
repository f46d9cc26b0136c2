/* SPDX-License-Identifier: MIT */
/* The small text files of /sys and /proc. Each path is given as a format. */
#pragma once

#include "base/fact.h"

struct contents {
	char text[8192];
};

/* A descriptor for reading, or -1. */
int file_open(const char *format, ...) _printf_(1, 2);

/* A link counts even if what it names is hidden. */
bool file_exists(const char *format, ...) _printf_(1, 2);

/* As much of the file as fits in @contents, less its last newline; or NULL, with errno set. */
char *file_read(struct contents *contents, const char *format, ...) _printf_(2, 3);

/* The number, decimal or 0x…, that the file starts with. Not known if there is none. */
struct opt file_number(const char *format, ...) _printf_(1, 2);

/* The same of some text, which may be NULL. */
struct opt number_of(const char *text);

/* What follows @key in the first line of @text that starts with it, or NULL. */
const char *value_after(const char *text, const char *key);

/* Takes the next range from one of the kernel's lists, such as "0-3,8". */
bool range_next(const char **list, uint32_t *first, uint32_t *last);
