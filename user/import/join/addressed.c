// SPDX-License-Identifier: MIT
/* Finds the GPUs of the rosters that give addresses, and checks that they are of one machine. */
#include "import/join/functions.h"
#include "import/join/roster.h"

static bool has_addresses(const struct roster *roster)
{
	for_each(member, roster->members, roster->count)
		if (member->has_address)
			return true;
	return false;
}

static bool is_spoken_of(const struct roster *roster, int number)
{
	for_each(answer, roster->answers, roster->answer_count)
		if (answer->from == number || answer->to == number)
			return true;
	for_each(figure, roster->figures, roster->figure_count)
		if (figure->from == number || figure->to == number)
			return true;
	return false;
}

static bool may_be_gpu(const struct function *fn)
{
	return (!fn->vendor || fn->vendor == VENDOR_NVIDIA) && !fn->secondary.known &&
	       (!fn->class || fn->class == CLASS_VGA || fn->class == CLASS_3D);
}

static int place_by_address(struct import *import, struct member *member)
{
	const struct origin *origin = functions_origin(import, member->address);

	if (origin->fn && (!may_be_gpu(origin->fn) || (!origin->fn->vendor && origin->fn->name)))
		return import_disagree(import, origin->place, member->place,
				       "%s is an NVIDIA GPU in only one of them", origin->fn->id);
	if (origin->fn) { /* a tree with no names leaves these open */
		origin->fn->vendor = VENDOR_NVIDIA;
		if (!origin->fn->class)
			origin->fn->class = CLASS_3D;
	}
	member->gpu = snapshot_gpu(import->snap, member->address);
	if (!member->gpu)
		return import_refuse_gpus(import, member->place);
	if (!member->gpu->name)
		member->gpu->name = text_keep(&import->snap->pool, member->name, TEXT_MAX);
	return 0;
}

int rosters_place_addressed(struct import *import)
{
	for_each(each, import->rosters, import->roster_count) {
		struct roster *roster = *each;

		roster->addressed = !roster->incidental && has_addresses(roster);
		for (size_t i = 0; roster->addressed && i < roster->count; i++) {
			struct member *member = &roster->members[i];
			int status = 0;

			if (member->has_address)
				status = place_by_address(import, member);
			else if (is_spoken_of(roster, i))
				status = import_refuse(
					import, member->place,
					"the line with the address of GPU %zu is missing; give the program's whole output",
					i);
			if (status < 0)
				return status;
		}
	}
	return 0;
}

static bool has_gpu(const struct roster *roster, const struct gpu *gpu)
{
	for_each(member, roster->members, roster->count)
		if (member->gpu == gpu)
			return true;
	return false;
}

struct place rosters_place_of(struct import *import, const struct gpu *gpu)
{
	if (gpu->fn)
		return functions_origin(import, gpu->address)->place;
	for_each(roster, import->rosters, import->roster_count)
		for_each(member, (*roster)->members, (*roster)->count)
			if (member->gpu == gpu)
				return member->place;
	return import->rosters[0]->place;
}

/*
 * A capture may be cut short, and a program may see only some of the GPUs. But if each shows a GPU
 * that the other lacks, nothing says that they are of one machine. With no lspci, the yardstick is
 * the longest list, and one GPU in common is enough.
 */
static int check_one_machine(struct import *import, const struct roster *roster,
			     const struct roster *longest)
{
	const struct snapshot *snap = import->snap;
	const struct member *stranger = NULL;
	const struct gpu *missed = NULL;
	bool has_tree = false, overlaps = false;

	for_each(gpu, snap->gpus, snap->gpu_count) {
		has_tree |= (*gpu)->fn != NULL;
		if ((*gpu)->fn && !missed && !has_gpu(roster, *gpu))
			missed = *gpu;
	}
	for_each(member, roster->members, roster->count) {
		if (member->gpu && !member->gpu->fn && !stranger)
			stranger = member;
		overlaps |= member->gpu && has_gpu(longest, member->gpu);
	}
	if (!has_tree && !overlaps)
		return import_disagree(import, longest->place, roster->place,
				       "they have no GPU in common");
	if (stranger && missed)
		return import_disagree(import, rosters_place_of(import, missed), stranger->place,
				       "only the first has a GPU at %s, and only the second at %s",
				       missed->id, stranger->gpu->id);
	return 0;
}

int rosters_check_addressed(struct import *import)
{
	const struct roster *longest = NULL;

	for_each(roster, import->rosters, import->roster_count)
		if ((*roster)->addressed && (!longest || (*roster)->count > longest->count))
			longest = *roster;
	if (!longest)
		return 0;
	for_each(roster, import->rosters, import->roster_count) {
		int status = (*roster)->addressed ? check_one_machine(import, *roster, longest) : 0;

		if (status < 0)
			return status;
	}
	return 0;
}
