/* SPDX-License-Identifier: MIT */
/* Offers the lines that one program or person wrote to each reader in turn. */
#pragma once

#include "import/readers.h"

/* Reads one file's @text, which it overwrites, and which has a spare byte at its end. */
int import_text(struct import *import, const struct reader_row *readers, const char *name,
		char *text, size_t length);
