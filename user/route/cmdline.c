// SPDX-License-Identifier: MIT
#include <ctype.h>
#include <stdlib.h>

#include "route/cmdline.h"

#define SELECTOR_FIELDS 4

static void split(struct pool *pool, struct strings *parts, const char *text, const char *separator)
{
	char *rest = pool_printf(pool, "%s", text ?: ""), *part;

	while ((part = strsep(&rest, separator)))
		if (*part)
			*pool_push(pool, parts->item, parts->count) = part;
}

static const char *after(const char *text, const char *prefix)
{
	return strncmp(text, prefix, strlen(prefix)) == 0 ? text + strlen(prefix) : NULL;
}

bool cmdline_has(const struct system *system, const char *text)
{
	_cleanup_(pool_release) struct pool pool = {};
	struct strings options = {};

	split(&pool, &options, system->cmdline, " ");
	for_each(option, options.item, options.count) {
		const char *rest = after(*option, text);

		if (rest && (!*rest || *rest == ',' || rest[-1] == '='))
			return true;
	}
	return false;
}

struct strings cmdline_pci_options(struct pool *pool, const struct system *system)
{
	struct strings options = {}, parts = {};

	split(pool, &options, system->cmdline, " ");
	for_each(option, options.item, options.count)
		split(pool, &parts, after(*option, "pci="), ",");
	return parts;
}

/* Reads hex numbers that ':' separates, and moves @text past them. Returns how many. */
static size_t read_numbers(const char **text, unsigned long number[static SELECTOR_FIELDS])
{
	size_t count = 0;
	char *end;

	while (isxdigit((unsigned char)**text)) {
		number[count++] = strtoul(*text, &end, 16);
		*text = end;
		if (*end != ':' || count == SELECTOR_FIELDS || !isxdigit((unsigned char)end[1]))
			break;
		++*text;
	}
	return count;
}

/* pci:vendor:device[:subvendor:subdevice] */
static const char *respell_ids(struct pool *pool, const char *text)
{
	unsigned long id[SELECTOR_FIELDS];
	size_t count = read_numbers(&text, id);

	if (*text || (count != 2 && count != 4))
		return NULL;
	if (count == 2)
		return pool_printf(pool, "pci:%04lx:%04lx", id[0], id[1]);
	return pool_printf(pool, "pci:%04lx:%04lx:%04lx:%04lx", id[0], id[1], id[2], id[3]);
}

/* [domain:]bus:device.function[/device.function]... */
static const char *respell_path(struct pool *pool, const char *text)
{
	unsigned long n[SELECTOR_FIELDS];
	size_t count = read_numbers(&text, n);
	const char *spelled;

	if (count != 2 && count != 3)
		return NULL;
	spelled = pool_printf(pool, "%04lx:%02lx:%02lx", count == 3 ? n[0] : 0, n[count - 2],
			      n[count - 1]);
	while (*text++ == '.' && read_numbers(&text, n) == 1) {
		spelled = pool_printf(pool, "%s.%lx", spelled, n[0]);
		if (!*text)
			return spelled;
		if (*text++ != '/' || read_numbers(&text, n) != 1)
			break;
		spelled = pool_printf(pool, "%s/%02lx", spelled, n[0]);
	}
	return NULL;
}

static struct selectors selectors_of(struct pool *pool, const struct system *system,
				     const char *option, bool has_flags)
{
	struct strings options = cmdline_pci_options(pool, system), typed = {};
	struct selectors selectors = {};
	const char *value = NULL;

	for_each(each, options.item, options.count) {
		if (!after(*each, option))
			continue;
		selectors.repeated = selectors.given;
		selectors.given = true;
		value = after(*each, option);
	}
	split(pool, &typed, value, ";");
	for_each(each, typed.item, typed.count) {
		const char *text = has_flags && strchr(*each, '@') ? strchr(*each, '@') + 1 : *each;
		const char *ids = after(text, "pci:");
		const char *spelled = ids ? respell_ids(pool, ids) : respell_path(pool, text);

		selectors.malformed = !spelled;
		if (!spelled)
			break;
		strings_add(pool, &selectors.valid, spelled);
	}
	return selectors;
}

struct selectors cmdline_redirect_selectors(struct pool *pool, const struct system *system)
{
	return selectors_of(pool, system, "disable_acs_redir=", false);
}

struct selectors cmdline_config_acs_selectors(struct pool *pool, const struct system *system)
{
	return selectors_of(pool, system, "config_acs=", true);
}

/* An ID of 0 matches any. */
static bool ids_match(const char *text, const struct function *fn)
{
	const uint16_t own[] = { fn->vendor, fn->device, fn->subvendor, fn->subdevice };
	unsigned long id[SELECTOR_FIELDS];
	size_t count = read_numbers(&text, id);

	for (size_t i = 0; i < count; i++)
		if (id[i] && id[i] != own[i])
			return false;
	return true;
}

static const char *path_from(struct pool *pool, const struct function *top,
			     const struct function *fn)
{
	if (fn == top)
		return fn->id;
	return pool_printf(pool, "%s/%02x.%x", path_from(pool, top, fn->parent), fn->address.device,
			   fn->address.function);
}

bool selectors_match(struct pool *pool, const struct selectors *selectors,
		     const struct function *fn)
{
	for_each(selector, selectors->valid.item, selectors->valid.count) {
		if (after(*selector, "pci:") && ids_match(after(*selector, "pci:"), fn))
			return true;
		for_each_hop(top, fn)
			if (after(*selector, top->id) && streq(*selector, path_from(pool, top, fn)))
				return true;
	}
	return false;
}

const char *selector_of(struct pool *pool, const struct function *fn)
{
	return path_from(pool, function_top(fn), fn);
}

const char *cmdline_passthrough_option(const struct system *system)
{
	if (system->cpu == CPU_GRACE)
		return NULL;
	return system->cpu == CPU_OTHER_ARM ? "iommu.passthrough=1" : "iommu=pt";
}
