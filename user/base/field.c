// SPDX-License-Identifier: MIT
#include "base/field.h"

WORDS(presence_words, [UNREADABLE] = "unreadable", [ABSENT] = "absent", [PRESENT] = "present");

int word_find(const struct words *words, const char *word)
{
	for (size_t i = 0; i < words->count; i++)
		if (streq(words->word[i], word))
			return (int)i;
	return -1;
}

bool field_is_known(const struct field *field, const void *record)
{
	const void *member = (const char *)record + field->offset;

	if (field->type == FIELD_OPT)
		return ((const struct opt *)member)->known;
	return !is_zero(member, field->size);
}

uint64_t field_load(const struct field *field, const void *record)
{
	const void *member = (const char *)record + field->offset;

	switch (field->size) {
	case 1:
		return *(const uint8_t *)member;
	case 2:
		return *(const uint16_t *)member;
	case 4:
		return *(const uint32_t *)member;
	default:
		return *(const uint64_t *)member;
	}
}

bool field_store(const struct field *field, void *record, uint64_t value)
{
	void *member = (char *)record + field->offset;

	switch (field->size) {
	case 1:
		*(uint8_t *)member = value;
		break;
	case 2:
		*(uint16_t *)member = value;
		break;
	case 4:
		*(uint32_t *)member = value;
		break;
	default:
		*(uint64_t *)member = value;
	}
	return field_load(field, record) == value;
}
