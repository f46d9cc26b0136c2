// SPDX-License-Identifier: MIT
/* The `type` files of IOMMU groups, as cat, uniq -c and grep print them. */
#include "decode/platform.h"
#include "import/join/functions.h"

struct types {
	bool expected;		 /* the line before was a type, or named the files */
	struct origin *owner;	 /* the one device or group whose file it named */
	enum iommu_mode doubted; /* it was a word that prose may hold too */
};

/* The device or group that a path in @text leads through; NULL for a wildcard. */
static struct origin *find_owner(struct import *import, const char *text)
{
	const char *group = scan_until(text, "iommu_groups/");
	const char *end = strstr(text, "/iommu_group/type"), *start = end;
	struct address address;
	uint32_t number = 0;

	if (scan_text(scan_uint(group, &number), "/type"))
		return functions_group(import, number);
	while (start && start > text && start[-1] != '/' && start[-1] != ' ')
		start--;
	if (!end || scan_address(start, &address) != end)
		return NULL;
	import->boot.names_devices = true;
	return functions_origin(import, address);
}

static int add_type(struct import *import, const struct line *line, struct origin *owner,
		    enum iommu_mode mode)
{
	struct boot *boot = &import->boot;

	boot->iommu_on = true;
	if (!owner) {
		boot->all_types |= 1U << mode;
		boot->types_place = line->place;
		return import_claim(import, line->place);
	}
	if (owner->domain && owner->domain != mode)
		return import_disagree(import, owner->domain_place, line->place,
				       "they give an IOMMU group different types");
	boot->named_types |= 1U << mode;
	boot->named_count += !owner->domain;
	owner->grouped = true;
	owner->domain = mode;
	owner->domain_place = line->place;
	return import_claim(import, line->place);
}

/* What sort, cat, grep or the shell says where the wildcard matches nothing. */
static bool says_none(const char *text)
{
	return strstr(text, "*/") &&
	       (strstr(text, "No such file") || strstr(text, "no matches found"));
}

static int read_path(struct import *import, struct types *state, const struct line *line)
{
	const char *rest = scan_until(scan_until(line->text, "iommu_group"), "/type");
	enum iommu_mode mode = platform_iommu_named(rest + strspn(rest, ": "));
	struct origin *owner = find_owner(import, line->text);

	if (mode)
		return taken(add_type(import, line, owner, mode));
	if (says_none(line->text)) {
		import->boot.lacks_groups = true;
		return taken(import_claim(import, line->place));
	}
	*state = (struct types){ true, owner };
	return 0;
}

static int types_line(struct import *import, void *data, const struct line *line)
{
	struct types *state = data, before = *state;
	uint32_t count;
	const char *counted = scan_text(scan_uint(line->text, &count), " ");
	const char *word = counted ? counted : line->text;
	enum iommu_mode mode = platform_iommu_named(word);
	int status = 0;

	*state = (struct types){};
	if (scan_until(scan_until(line->text, "iommu_group"), "/type"))
		return read_path(import, state, line);
	if (!mode)
		return 0;
	state->expected = true;
	if (!counted && !before.expected && line->place.line > 1 && !streq(word, "DMA-FQ") &&
	    mode != IOMMU_IDENTITY) {
		state->doubted = mode;
		return 0;
	}
	if (before.doubted)
		status = add_type(import, line, NULL, before.doubted);
	if (status < 0)
		return status;
	return taken(add_type(import, line, before.owner, mode));
}

const struct reader iommu_types_reader = { sizeof(struct types), types_line };
