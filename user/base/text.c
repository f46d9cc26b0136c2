// SPDX-License-Identifier: MIT
#include "base/text.h"

const char *text_keep(struct pool *pool, const char *text, size_t length)
{
	char *kept;

	if (!text)
		return NULL;
	length = strnlen(text, length < TEXT_MAX ? length : TEXT_MAX);
	kept = pool_alloc(pool, length + 1, 1);
	for (size_t i = 0; i < length; i++)
		kept[i] = text[i] >= ' ' && text[i] <= '~' ? text[i] : '?';
	return kept;
}

void text_defuse(char *text)
{
	unsigned char before = 0;

	for (unsigned char *byte = (unsigned char *)text; *byte; before = *byte++) {
		bool c1 = *byte >= 0x80 && *byte < 0xa0;

		/* A C1 control is that byte on its own, or after 0xc2 in UTF-8. */
		if (c1 && before == 0xc2)
			byte[-1] = *byte = '?';
		else if (*byte < ' ' || *byte == 0x7f || (c1 && before < 0x80))
			*byte = '?';
	}
}

bool strings_has(const struct strings *strings, const char *text)
{
	for_each(item, strings->item, strings->count)
		if (*item == text || streq(*item, text))
			return true;
	return false;
}

void strings_add(struct pool *pool, struct strings *strings, const char *text)
{
	if (!strings_has(strings, text))
		*pool_push(pool, strings->item, strings->count) = text;
}

char *strings_join(struct pool *pool, const struct strings *strings, const char *separator)
{
	size_t size = 1;
	char *joined, *end;

	for_each(item, strings->item, strings->count)
		size += strlen(*item) + strlen(separator);
	joined = end = pool_alloc(pool, size, 1);
	for (size_t i = 0; i < strings->count; i++)
		end = stpcpy(stpcpy(end, i ? separator : ""), strings->item[i]);
	return joined;
}
