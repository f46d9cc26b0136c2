// SPDX-License-Identifier: MIT
#include "import/join/cuts.h"
#include "import/join/functions.h"

/* What the extents show together. */
struct survey {
	uint64_t lowest, highest;     /* of the addresses in lists */
	uint64_t highest_read;	      /* of those with registers */
	const struct extent *longest; /* of those with registers */
	bool has_whole;		      /* some list or tree shows every device */
};

static bool is_cut(const struct extent *extent)
{
	return extent->lacks_start || extent->lacks_end;
}

void cuts_add(struct import *import, const struct extent *extent)
{
	if (extent->count)
		*pool_push(&import->pool, import->extents, import->extent_count) = *extent;
}

/* As against a few functions that a post quotes. */
static bool starts_at_top(const struct survey *survey, const struct extent *extent)
{
	return extent->count > 1 && address_key(extent->first) == survey->lowest;
}

static struct survey survey_of(const struct import *import)
{
	const struct snapshot *snap = import->snap;
	struct survey survey = { snap->function_count ? address_key(snap->functions[0]->address) :
							0 };

	for_each(extent, import->extents, import->extent_count) {
		const struct extent *longest = survey.longest;
		uint64_t last = address_key(extent->last);

		if (extent->is_tree)
			continue;
		if (last > survey.highest)
			survey.highest = last;
		if (!extent->has_registers)
			continue;
		if (last > survey.highest_read)
			survey.highest_read = last;
		if (!longest || extent->count > longest->count ||
		    (extent->count == longest->count && !is_cut(extent)))
			survey.longest = extent;
	}
	for_each(extent, import->extents, import->extent_count)
		survey.has_whole |=
			!is_cut(extent) &&
			(extent->is_tree || (starts_at_top(&survey, extent) &&
					     address_key(extent->last) == survey.highest));
	return survey;
}

/*
 * People capture again after a change. What the two lists share may agree, while the part that
 * would show the change is the part that was lost.
 */
static int check_overlap(struct import *import, const struct survey *survey,
			 const struct extent *extent)
{
	const struct extent *other = survey->longest;

	if (!other || !extent->has_registers || extent->count < 2 ||
	    (other->count == extent->count && is_cut(other)))
		return 0;
	if ((extent->lacks_end && starts_at_top(survey, extent) && starts_at_top(survey, other)) ||
	    (extent->lacks_start && address_key(extent->last) == address_key(other->last)))
		return import_refuse(
			import, extent->place,
			"this output of lspci is cut short, and " PLACE
			" lists the same devices again, perhaps after a change; diagnose them one at a time",
			PLACE_OF(other->place));
	return 0;
}

static void note(struct snapshot *snap, enum cut cut, const struct address *address)
{
	char id[ADDRESS_SIZE];

	if (snap->system.cut)
		return;
	snap->system.cut = cut;
	if (address)
		snap->system.cut_at =
			text_keep(&snap->pool, address_format(*address, id), TEXT_MAX);
}

/* A function that stops half-way in the middle of a list was abridged, and nothing is lost. */
static bool ends_short(const struct survey *survey, const struct extent *extent)
{
	uint64_t last = address_key(extent->last);

	if (!extent->lacks_end)
		return false;
	if (extent->has_registers && starts_at_top(survey, extent))
		return last == survey->highest_read;
	return !survey->has_whole && (extent->is_tree || last == survey->highest);
}

/* A port that cannot say whether its link is up is not trained past 2.5 GT/s with none. */
static bool has_live_link(const struct function *fn)
{
	if (fn->type != PORT_ROOT && fn->type != PORT_DOWNSTREAM)
		return false;
	if (fn->link_active)
		return fn->link_active == TRI_YES;
	return fn->link.width && fn->link.generation > 1;
}

static struct address first_below(const struct function *bridge)
{
	return (struct address){ bridge->address.domain, bridge->secondary.value };
}

/*
 * A cut takes only the last buses, so a live link to an earlier one that is empty shows a filter.
 */
static bool is_filtered(const struct snapshot *snap, uint64_t highest)
{
	for_each(fn, snap->functions, snap->function_count)
		if ((*fn)->secondary.value && address_key(first_below(*fn)) <= highest &&
		    has_live_link(*fn) && !snapshot_find_function(snap, first_below(*fn)))
			return true;
	return false;
}

static void find_empty_bridge(struct import *import)
{
	struct snapshot *snap = import->snap;
	uint64_t highest = address_key(snap->functions[snap->function_count - 1]->address);
	bool filtered = is_filtered(snap, highest);

	for_each(each, snap->functions, snap->function_count) {
		const struct function *fn = *each;

		if (address_key(first_below(fn)) <= highest ||
		    !functions_origin(import, fn->address)->listed)
			continue;
		if (fn->type == PORT_UPSTREAM)
			note(snap, CUT_SWITCH, &fn->address);
		else if (!filtered && has_live_link(fn))
			note(snap, CUT_LINK, &fn->address);
	}
}

/* A saved report's cut is mended by the new capture that it asked for. */
static bool is_mended(const struct import *import, const struct survey *survey)
{
	if (import->snap->system.cut == CUT_GPUS)
		return import->gpus_announced;
	return survey->longest && starts_at_top(survey, survey->longest);
}

int cuts_find(struct import *import)
{
	struct survey survey = survey_of(import);
	struct snapshot *snap = import->snap;

	if (is_mended(import, &survey)) {
		snap->system.cut = CUT_NONE;
		snap->system.cut_at = NULL;
	}
	for_each(extent, import->extents, import->extent_count) {
		int status = check_overlap(import, &survey, extent);

		if (status < 0)
			return status;
		if (extent->lacks_start && (!survey.has_whole || extent == survey.longest))
			note(snap, CUT_START, &extent->first);
		if (ends_short(&survey, extent))
			note(snap, extent->is_tree ? CUT_TREE : CUT_FUNCTION, &extent->last);
	}
	if (survey.longest)
		find_empty_bridge(import);
	if (import->gpus_announced > snap->gpu_count ||
	    (import->several_announced && snap->gpu_count < 2))
		note(snap, CUT_GPUS, NULL);
	return 0;
}
