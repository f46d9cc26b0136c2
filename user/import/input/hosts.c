// SPDX-License-Identifier: MIT
#include <errno.h>
#include <search.h>
#include <strings.h>

#include "import/input/hosts.h"
#include "import/stream.h"

#define SURVEY_SIZE (8 << 20) /* enough of a job's log for each task to have named its host */

static int compare_parties(const void *a, const void *b)
{
	const struct party *left = a, *right = b;

	if (left->hash != right->hash)
		return ORDER(left->hash, right->hash);
	if (left->length != right->length)
		return ORDER(left->length, right->length);
	return strncasecmp(left->name, right->name, left->length);
}

/* NCCL leaves out a host's domain, and srun pads a task's number. An IP address stays whole. */
static struct party key_of(const char *name, size_t length)
{
	struct party key = {};

	for (; length > 1 && *name == '0'; length--)
		name++;
	for (key.name = name; key.length < length; key.length++) {
		if (name[key.length] == '.' && (*name < '0' || *name > '9'))
			break;
		key.hash = key.hash * 31 + (name[key.length] | 0x20);
	}
	return key;
}

static struct party *find_party(struct hosts *hosts, const char *name, size_t length)
{
	struct party key = key_of(name, length);
	struct party **found = tfind(&key, &hosts->by_name, compare_parties);

	return found ? *found : NULL;
}

struct party *hosts_party(struct hosts *hosts, const char *name, size_t length,
			  enum label_kind kind)
{
	struct party *party;

	if (length > UINT8_MAX)
		length = UINT8_MAX;
	party = find_party(hosts, name, length);
	if (party || hosts->party_count == PARTY_MAX)
		return party;
	party = pool_alloc(&hosts->pool, 1, sizeof(*party));
	*party = key_of(name, length);
	party->name = text_keep(&hosts->pool, party->name, party->length);
	party->kind = kind;
	party->owner = party;
	*pool_push(&hosts->pool, hosts->parties, hosts->party_count) = party;
	search_tree_add(party, &hosts->by_name, compare_parties);
	return party;
}

static void guess_together(struct party *a, struct party *b)
{
	if (!a->machine)
		a->machine = b->machine;
	else if (!b->machine)
		b->machine = a->machine;
}

/* A launcher prints the lines of many hosts, and containers on many hosts may have one name. */
static void note_pair(struct hosts *hosts, struct party *label, struct party *inner)
{
	label->has_many_inner |= label->inner && label->inner != inner;
	label->inner = inner;
	if (label->kind == LABEL_HOST) {
		inner->has_many_outer |= inner->outer && inner->outer != label;
		inner->outer = label;
		hosts->misguessed |= inner->has_many_outer;
	}
	if (label->has_many_inner)
		return;
	if (!label->machine && !inner->machine)
		hosts_machine(hosts, inner);
	guess_together(label, inner);
	hosts->has_split_label |= label->spoke && label->machine != inner->machine;
}

struct party *hosts_writer(struct hosts *hosts, struct party *label, struct party *inner)
{
	if (!inner)
		return label ? label : &hosts->nobody;
	hosts->inner_count += !inner->is_named_inside;
	inner->is_named_inside = inner->is_certain = true;
	if (label && !hosts->is_settled)
		note_pair(hosts, label, inner);
	return label && inner->has_many_outer ? label : inner;
}

static struct machine *new_machine(struct hosts *hosts)
{
	struct machine *machine = pool_alloc(&hosts->pool, 1, sizeof(*machine));

	machine->import = (struct import){ .snap = &machine->snap, .error = &machine->error };
	*pool_push(&hosts->pool, hosts->machines, hosts->machine_count) = machine;
	return machine;
}

struct machine *hosts_machine(struct hosts *hosts, struct party *party)
{
	struct party *owner = party->owner;

	if (party->machine)
		return party->machine;
	if (hosts->is_settled) {
		if (owner && !owner->machine) {
			owner->machine = new_machine(hosts);
			owner->machine->owner = owner;
		}
		party->machine = owner ? owner->machine : NULL;
		return party->machine;
	}
	if (hosts->has_started_over && party->inner && !party->has_many_inner &&
	    !party->is_named_inside) {
		party->machine = hosts_machine(hosts, party->inner);
		return party->machine;
	}
	/* The guess is that the first to be named will be the only one. */
	if (hosts->party_count && hosts->inner_count < 2 &&
	    (party == &hosts->nobody || party == hosts->parties[0] ||
	     party == hosts->parties[0]->inner))
		party->machine = hosts->machine_count ? hosts->machines[0] : NULL;
	if (!party->machine)
		party->machine = new_machine(hosts);
	return party->machine;
}

static bool exists(const struct party *party)
{
	return party->spoke || (party->is_certain && party->kind == LABEL_HOST &&
				!party->has_many_outer && !party->has_many_inner);
}

/* The one machine that parties of @kind are; @none if there are none, and NULL for several. */
static struct party *sole_owner(struct hosts *hosts, enum label_kind kind, struct party *none)
{
	struct party *sole = NULL;

	for_each(party, hosts->parties, hosts->party_count) {
		if (!exists(*party) || (*party)->owner->kind != kind)
			continue;
		if (sole && sole != (*party)->owner)
			return NULL;
		sole = (*party)->owner;
	}
	return sole ? sole : none;
}

static void find_owners(struct hosts *hosts)
{
	struct party *nobody = &hosts->nobody, *host, *task;

	for_each(each, hosts->parties, hosts->party_count) {
		struct party *party = *each;

		if (party->inner && !party->has_many_inner && !party->is_named_inside &&
		    !party->inner->has_many_outer)
			party->owner = party->inner;
	}
	host = sole_owner(hosts, LABEL_HOST, nobody);
	task = sole_owner(hosts, LABEL_TASK, nobody);
	nobody->owner = host && task ? host : nobody;
	/* A task's number says no more of its host than no label does. */
	if (task && task != nobody)
		task->owner = nobody->owner;
}

/* Whether the guess put together just those parties that have one owner. */
static bool guess_held(struct hosts *hosts)
{
	for (size_t i = 0; i <= hosts->party_count; i++) {
		struct party *party = i ? hosts->parties[i - 1] : &hosts->nobody;
		struct machine *machine = party->machine;

		if (!party->spoke)
			continue;
		if (machine->owner && machine->owner != party->owner)
			return false;
		if (party->owner->spoke && party->owner->machine != machine)
			return false;
		if (!party->owner->spoke) {
			party->owner->spoke = true;
			party->owner->machine = machine;
		}
		machine->owner = party->owner;
	}
	for_each(machine, hosts->machines, hosts->machine_count)
		if ((*machine)->understood && !(*machine)->owner)
			return false;
	return !hosts->misguessed;
}

static int refuse_unknown(struct hosts *hosts, const char *name, int length, struct error *error)
{
	const char *known = "";

	for_each(party, hosts->parties, hosts->party_count)
		if (exists(*party) && strlen(known) < sizeof(error->text) / 2)
			known = pool_printf(&hosts->pool, "%s %s", known, (*party)->name);
	return error_set(error, EINVAL, "--host: the input has no host '%.*s'; it names%s", length,
			 name, *known ? known : " none");
}

static int keep_wanted(struct hosts *hosts, const char *wanted, struct error *error)
{
	struct party *nobody = &hosts->nobody;

	for (const char *name = wanted; name; name = scan_until(name, ",")) {
		size_t length = strcspn(name, ",");
		struct party *party = find_party(hosts, name, length), *owner;

		if (!party || !(exists(party) || party->inner))
			return refuse_unknown(hosts, name, (int)length, error);
		owner = party->owner;
		for_each(other, hosts->parties, hosts->party_count)
			if ((*other)->owner == owner)
				(*other)->owner = nobody;
	}
	for_each(party, hosts->parties, hosts->party_count)
		if ((*party)->owner != nobody)
			(*party)->owner = NULL;
	nobody->owner = nobody;
	return 0;
}

static void drop_machines(struct hosts *hosts)
{
	for_each(machine, hosts->machines, hosts->machine_count) {
		stream_free((*machine)->file_stream);
		import_release(&(*machine)->import);
		snapshot_release(&(*machine)->snap);
	}
	for_each(party, hosts->parties, hosts->party_count)
		(*party)->machine = NULL;
	hosts->nobody.machine = NULL;
	hosts->machine_count = 0;
}

bool hosts_must_start_over(struct hosts *hosts, size_t length)
{
	if (hosts->is_settled || hosts->has_started_over)
		return false;
	if (hosts->has_split_label || (hosts->inner_count > 1 && hosts->nobody.spoke))
		hosts->surveyed += length;
	return hosts->surveyed > SURVEY_SIZE;
}

void hosts_start_over(struct hosts *hosts)
{
	drop_machines(hosts);
	hosts->has_started_over = true;
}

int hosts_settle(struct hosts *hosts, const char *wanted, struct error *error)
{
	hosts->is_settled = true;
	find_owners(hosts);
	if (wanted && keep_wanted(hosts, wanted, error) < 0)
		return -EINVAL;
	if (!wanted && guess_held(hosts))
		return 0;
	drop_machines(hosts);
	return 1;
}

const char *hosts_name(struct hosts *hosts, const struct party *party)
{
	if (party == &hosts->nobody)
		return "the lines that name no host";
	if (party->kind == LABEL_TASK)
		return pool_printf(&hosts->pool, "task %s", party->name);
	return party->length ? party->name : "the sosreport";
}

void hosts_release(struct hosts *hosts)
{
	drop_machines(hosts);
	tdestroy(hosts->by_name, owned_by_pool);
	pool_release(&hosts->pool);
}
