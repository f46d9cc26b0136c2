// SPDX-License-Identifier: MIT
#include <sys/param.h>

#include "decode/config.h"
#include "import/formats/lspci/shape.h"

uint32_t shape_ending(const char *text)
{
	uint32_t hash = 0;

	for (; text && *text; text = scan_word(text)) {
		size_t length = strcspn(text, " ");
		bool is_value = strcspn(text, "0123456789") < length;

		hash = hash * 31 + ' ';
		for (size_t i = 0; i < length && !is_value; i++)
			hash = hash * 31 + (text[i] == '+' ? '-' : text[i]);
	}
	return hash;
}

struct shape shape_of(const struct listing *listing, size_t dump_length)
{
	const struct function *fn = &listing->fn;

	return (struct shape){
		.model =
			text_hash(fn->name) ^ ((uint32_t)fn->vendor << 16 | fn->device) ^ fn->class,
		.type = fn->type,
		.capability_count = listing->capability_count,
		.ending = listing->ending,
		.dump_length = dump_length,
		.verbose = listing->unfiltered,
		.terminated = fn->driver,
		.on_path = function_is_gpu(fn) || fn->class == CLASS_PCI_BRIDGE,
	};
}

static size_t kept(const struct shapes *shapes)
{
	return MIN(shapes->count, SHAPE_MAX);
}

static bool are_twins(const struct shape *whole, const struct shape *shape)
{
	return whole->model == shape->model && (!shape->type || whole->type == shape->type);
}

void shapes_add(struct shapes *shapes, const struct shape *shape)
{
	for_each(known, shapes->item, kept(shapes))
		if (are_twins(known, shape) && known->terminated == shape->terminated &&
		    known->capability_count == shape->capability_count &&
		    known->ending == shape->ending && known->dump_length == shape->dump_length)
			return;
	shapes->item[shapes->count++ % SHAPE_MAX] = *shape;
}

/* lspci dumps the header, a CardBus bridge's header, PCI's space, or all of PCI Express's. */
static bool is_usual_length(uint32_t length)
{
	return length == 64 || length == 128 || length == 256 || length == CONFIG_SIZE;
}

static bool is_dump_half(const struct shapes *shapes, const struct shape *shape, bool blank)
{
	uint32_t length = shape->dump_length, shortest = CONFIG_SIZE, longest = 0, twin = 0;
	bool all_usual = true;

	for_each(whole, shapes->item, kept(shapes)) {
		if (!whole->dump_length)
			continue;
		all_usual &= is_usual_length(whole->dump_length);
		shortest = MIN(shortest, whole->dump_length);
		longest = MAX(longest, whole->dump_length);
		if (are_twins(whole, shape) && (!twin || whole->dump_length < twin))
			twin = whole->dump_length;
	}
	if (!length || (all_usual && !is_usual_length(length)))
		return true;
	if (blank || !longest)
		return false;
	if (twin)
		return length < twin;
	return length < (shape->on_path ? longest : shortest);
}

/* A device may lack a driver that its twin has, but then lspci still names the modules. */
static bool is_text_half(const struct shapes *shapes, const struct shape *shape, bool blank)
{
	bool has_twin = false, has_capabilities = false, has_lines = false;
	bool ends_alike = false, names_drivers = false;

	if (shape->terminated)
		return false;
	for_each(whole, shapes->item, kept(shapes)) {
		ends_alike |= whole->ending == shape->ending;
		names_drivers |= whole->terminated;
		if (!whole->verbose || !are_twins(whole, shape))
			continue;
		has_twin = true;
		has_capabilities |= shape->capability_count >= whole->capability_count;
		has_lines |= shape->capability_count >= whole->capability_count &&
			     !whole->terminated && whole->ending == shape->ending;
	}
	if (has_twin)
		return blank ? !has_capabilities : !has_lines;
	return !blank && (!ends_alike || (shape->on_path && names_drivers));
}

bool shape_is_half(const struct shapes *shapes, const struct shape *shape,
		   const struct shape *before, bool blank)
{
	if (shape->dump_length || before->dump_length)
		return is_dump_half(shapes, shape, blank);
	if (!shape->verbose)
		return before->verbose;
	return is_text_half(shapes, shape, blank);
}
