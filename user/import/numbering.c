// SPDX-License-Identifier: MIT
/* Finds the GPU that each number in a roster stands for, and refuses to guess. */
#include "import/functions.h"
#include "import/names.h"
#include "import/roster.h"

#define ADD_ADDRESSES                                                                         \
	"diagnose it on its own, or add output that has both numbers and addresses: that of " \
	"nvidia-smi -q for nvidia-smi's numbers, or of deviceQuery for CUDA's"

static bool has_addresses(const struct roster *roster)
{
	for_each(member, roster->members, roster->count)
		if (member->has_address)
			return true;
	return false;
}

static bool has_facts(const struct roster *roster)
{
	for_each(member, roster->members, roster->count)
		if (member->numa_node.known || member->nvlinks.known || member->nvswitch ||
		    member->compute_capability || member->facts)
			return true;
	return roster->answer_count || roster->figure_count || roster->remote_count;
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
		origin->fn->class = origin->fn->class ?: CLASS_3D;
	}
	member->gpu = snapshot_gpu(import->snap, member->address);
	if (!member->gpu)
		return import_refuse(import, member->place, "more than %d GPUs, which is the limit",
				     GPU_MAX);
	member->gpu->name =
		member->gpu->name ?: text_keep(&import->snap->pool, member->name, TEXT_MAX);
	return 0;
}

int rosters_place_addressed(struct import *import)
{
	for_each(each, import->rosters, import->roster_count) {
		struct roster *roster = *each;

		roster->placed = has_addresses(roster);
		for (size_t i = 0; roster->placed && i < roster->count; i++) {
			struct member *member = &roster->members[i];
			int status = 0;

			if (member->has_address)
				status = place_by_address(import, member);
			else if (is_spoken_of(roster, i))
				status = import_refuse(import, member->place,
						       "the line with the address of GPU %zu is "
						       "missing; give the program's whole output",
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

/* Where a GPU was first shown. */
static struct place place_of(struct import *import, const struct gpu *gpu)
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
		if (member->gpu && !member->gpu->fn)
			stranger = stranger ?: member;
		overlaps |= member->gpu && has_gpu(longest, member->gpu);
	}
	if (!has_tree && !overlaps)
		return import_disagree(import, longest->place, roster->place,
				       "they have no GPU in common");
	if (stranger && missed)
		return import_disagree(import, place_of(import, missed), stranger->place,
				       "only the first has a GPU at %s, and only the second at %s",
				       missed->id, stranger->gpu->id);
	return 0;
}

static bool is_whole(const struct roster *roster)
{
	for_each(member, roster->members, roster->count)
		if (!member->gpu)
			return false;
	return roster->placed && !roster->partial;
}

static bool counts_match(const struct roster *roster, size_t count)
{
	return roster->count == count || (roster->partial && roster->count < count);
}

static bool numbers_alike(const struct roster *a, const struct roster *b)
{
	return a->numbering == b->numbering &&
	       (a->selection == b->selection || streq(a->selection, b->selection));
}

/* A run that numbered the same GPUs in the same way, and gave their addresses. */
static bool place_by_twin(struct import *import, struct roster *roster)
{
	for_each(each, import->rosters, import->roster_count) {
		const struct roster *twin = *each;

		if (twin->is_saved || !has_addresses(twin) || !is_whole(twin) ||
		    !numbers_alike(roster, twin) || !counts_match(roster, twin->count))
			continue;
		/* Two runs that each saw some of the GPUs need not have seen the same ones. */
		if (roster->numbering == NUMBERING_CUDA && !roster->selection &&
		    twin->count != import->snap->gpu_count)
			continue;
		for (size_t i = 0; i < roster->count; i++)
			roster->members[i].gpu = twin->members[i].gpu;
		return true;
	}
	return false;
}

static bool gpus_alike(const struct gpu *a, const struct gpu *b)
{
	if (a->name && b->name)
		return names_same(a->name, b->name);
	if (!a->fn || !b->fn)
		return false;
	if (a->fn->device && b->fn->device)
		return a->fn->device == b->fn->device;
	return streq(a->fn->name, b->fn->name);
}

static bool members_alike(const struct roster *roster)
{
	for_each(member, roster->members, roster->count)
		if (!names_same(member->name, roster->members[0].name))
			return false;
	return true;
}

/* Between GPUs of one model, CUDA's order is the order of their addresses. */
static bool all_alike(const struct roster *roster, struct gpu *const *gpus, size_t count)
{
	for_each(gpu, gpus + 1, count - 1)
		if (!gpus_alike(*gpu, gpus[0]))
			return members_alike(roster);
	return true;
}

/* Whether it says one and the same thing of every pair, so that the order cannot matter. */
static bool is_uniform(const struct roster *roster)
{
	if (roster->figure_count || roster->remote_count || roster->count < 2 ||
	    roster->answer_count != roster->count * (roster->count - 1))
		return false;
	for_each(answer, roster->answers, roster->answer_count)
		for (const struct field *field = peer_fields; field->name; field++)
			if (field_load(field, &answer->peer) !=
			    field_load(field, &roster->answers[0].peer))
				return false;
	return true;
}

static bool has_name(const struct gpu *gpu, const char *name)
{
	const char *product = gpu->fn ? names_product(gpu->fn->name) : NULL;

	if (gpu->name || !name)
		return names_same(gpu->name, name);
	return streq(scan_text(product, scan_text(name, "NVIDIA ") ?: name), "]");
}

static bool place_by_names(struct roster *roster, struct gpu *const *gpus, size_t count)
{
	bool used[GPU_MAX] = {};

	for_each(member, roster->members, roster->count) {
		size_t i = 0;

		while (i < count && (used[i] || !has_name(gpus[i], member->name)))
			i++;
		if (i == count)
			return false;
		used[i] = true;
		member->gpu = gpus[i];
	}
	return true;
}

/* Unless @certain, any order will do for its answers, but not for what it says of single GPUs. */
static void place_in_order(struct roster *roster, struct gpu *const *gpus, bool certain)
{
	for (size_t i = 0; i < roster->count; i++) {
		if (!certain)
			roster->members[i] = (struct member){ roster->members[i].place };
		roster->members[i].gpu = gpus[i];
	}
}

/* The GPUs that a program could have seen: all, or else those that NVIDIA's driver has. */
static size_t find_candidates(const struct snapshot *snap, size_t wanted, struct gpu **gpus)
{
	size_t count = 0;

	for_each(gpu, snap->gpus, snap->gpu_count) {
		const char *driver = (*gpu)->fn ? (*gpu)->fn->driver : NULL;

		if (wanted == snap->gpu_count || !driver || streq(driver, "nvidia"))
			gpus[count++] = *gpu;
	}
	return count;
}

/* @anchor gave the snapshot's GPUs their numbers; it is NULL if they have addresses. */
static int place_by_number(struct import *import, struct roster *roster,
			   const struct roster *anchor)
{
	const struct snapshot *snap = import->snap;
	struct place other = anchor ? anchor->place : place_of(import, snap->gpus[0]);
	struct gpu *gpus[GPU_MAX];
	size_t count = find_candidates(snap, roster->count, gpus);
	bool selected = roster->selection || (anchor && anchor->selection);
	bool same_order =
		anchor ? numbers_alike(roster, anchor) : roster->numbering == NUMBERING_SMI;

	if (place_by_twin(import, roster))
		return 0;
	if (!count ||
	    (roster->count != count && !(same_order && anchor && counts_match(roster, count))))
		return import_refuse(
			import, roster->place,
			"this numbers %zu GPU%s and " PLACE " shows %zu, so it is not "
			"certain which they are, or that the machine is the same; " ADD_ADDRESSES,
			roster->count, plural(roster->count), PLACE_OF(other), snap->gpu_count);
	if (same_order || (!selected && all_alike(roster, gpus, count)))
		place_in_order(roster, gpus, true);
	else if (!selected && place_by_names(roster, gpus, count))
		return 0;
	else if (is_uniform(roster) && !(anchor && selected))
		place_in_order(roster, gpus, false);
	else
		return import_refuse(
			import, roster->place,
			"the order of the GPUs that this numbers need not be that of " PLACE
			", as CUDA counts the fastest first and obeys "
			"CUDA_VISIBLE_DEVICES; " ADD_ADDRESSES,
			PLACE_OF(other));
	return 0;
}

/* The longest list; of equals, one whose order matters, and then one with names. */
static size_t anchor_rank(const struct roster *roster)
{
	return roster->count << 2 | !is_uniform(roster) << 1 | (roster->members[0].name != NULL);
}

static struct roster *find_anchor(struct import *import, bool addressed)
{
	struct roster *best = NULL;
	size_t best_rank = 0;

	for_each(roster, import->rosters, import->roster_count) {
		size_t rank = anchor_rank(*roster);

		if ((*roster)->count && (*roster)->placed == addressed && rank > best_rank) {
			best = *roster;
			best_rank = rank;
		}
	}
	return best;
}

static void number_gpus(struct snapshot *snap, struct roster *anchor)
{
	for (size_t i = 0; i < anchor->count; i++) {
		struct member *member = &anchor->members[i];

		member->gpu = snapshot_numbered_gpu(snap, i);
		member->gpu->name = text_keep(&snap->pool, member->name, TEXT_MAX);
	}
}

int rosters_place_numbered(struct import *import)
{
	bool addressed = import->snap->gpu_count;
	struct roster *anchor = find_anchor(import, addressed);

	if (anchor && !addressed)
		number_gpus(import->snap, anchor);
	for_each(each, import->rosters, import->roster_count) {
		struct roster *roster = *each;
		int status = 0;

		if (roster->placed)
			status = check_one_machine(import, roster, anchor);
		else if (roster != anchor && has_facts(roster))
			status = place_by_number(import, roster, addressed ? NULL : anchor);
		if (status < 0)
			return status;
	}
	return 0;
}
