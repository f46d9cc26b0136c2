/* SPDX-License-Identifier: MIT */
/*
 * Each record of the snapshot describes its members in a table, which drives both the writing and
 * the reading of a saved report. A member that is zero is not known, and is left out.
 */
#pragma once

#include "base/fact.h"

enum field_type {
	FIELD_BOOL,
	FIELD_TRI,
	FIELD_UINT, /* any width */
	FIELD_HEX,  /* any width, saved as "0x…" */
	FIELD_OPT,
	FIELD_REAL,
	FIELD_TEXT,
	FIELD_BYTES, /* a fixed array, saved as hex digits */
	FIELD_ENUM,
	FIELD_RECORDS, /* a fixed array of records */
};

/* The words for an enum's values, in JSON and in reports. */
struct words {
	const char *const *word;
	size_t count;
};

struct field {
	const char *name; /* NULL ends a table */
	enum field_type type;
	size_t offset, size;
	const struct words *words;  /* FIELD_ENUM */
	const struct field *fields; /* FIELD_RECORDS */
	size_t stride;
};

/* Defines NAME from designated initialisers. */
#define WORDS(name, ...)                                          \
	static const char *const name##_list[] = { __VA_ARGS__ }; \
	const struct words name = { name##_list, ARRAY_SIZE(name##_list) }

/* A table's file defines RECORD as the struct that the rows describe. */
#define FIELD(key, kind, member, ...)                                                    \
	{                                                                                \
		.name = (key), .type = FIELD_##kind, .offset = offsetof(RECORD, member), \
		.size = sizeof(((RECORD *)0)->member), __VA_ARGS__                       \
	}

extern const struct words presence_words;

static inline const char *word_of(const struct words *words, unsigned int value)
{
	return words->word[value];
}

/* The value that @word names, or -1. */
int word_find(const struct words *words, const char *word);

bool field_is_known(const struct field *field, const void *record);

/* For FIELD_UINT, FIELD_HEX and FIELD_ENUM. field_store() is false if the value does not fit. */
uint64_t field_load(const struct field *field, const void *record);
bool field_store(const struct field *field, void *record, uint64_t value);
