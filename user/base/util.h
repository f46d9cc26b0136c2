/* SPDX-License-Identifier: MIT */
/* Small macros that every folder uses. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#define ARRAY_SIZE(array) (sizeof(array) / sizeof((array)[0]))
#define ORDER(a, b) (((a) > (b)) - ((a) < (b))) /* for qsort() */
#define _cleanup_(function) __attribute__((cleanup(function)))
#define _printf_(string, first) __attribute__((format(printf, string, first)))

/* Points @item at each element of an array in turn. */
/* NOLINTBEGIN(bugprone-macro-parentheses): @item is a name being declared */
#define for_each(item, array, count) \
	for (__typeof__((array)[0]) *item = (array); (item) && (item) < (array) + (count); (item)++)
/* NOLINTEND(bugprone-macro-parentheses) */

/* False if either string is unknown. */
static inline bool streq(const char *a, const char *b)
{
	return a && b && strcmp(a, b) == 0;
}

static inline const char *plural(size_t count)
{
	return count == 1 ? "" : "s";
}
