// SPDX-License-Identifier: MIT
/*
 * Nodes are sorted, so that those with the same traits lie together, and each such run is then
 * split by bandwidth around its median. No node is set against every other, and no group depends
 * on which of its noisy members came first.
 */
#include <stdlib.h>

#include "compare/compare.h"
#include "compare/changes.h"
#include "compare/traits.h"
#include "base/text.h"

struct compared_node {
	const char *file;
	size_t place; /* on the command line */
	struct profile profile;
	char *standing; /* for each trait, whether it is below, at or above its run's median */
	size_t group;
	bool is_partial; /* its report cannot stand for the node */
};

/* Nodes that lie together. */
struct run {
	struct compared_node *nodes;
	size_t count;
	struct profile typical; /* their traits, with the median of each figure */
};

struct runs {
	struct run *item;
	size_t count;
};

static const char *defused(struct pool *pool, const char *text)
{
	char *copy = pool_printf(pool, "%s", text);

	text_defuse(copy);
	return copy;
}

void compare_add(struct comparison *comparison, const char *file, const struct diagnosis *diag)
{
	struct pool *pool = &comparison->pool;
	struct compared_node *node = pool_push(pool, comparison->nodes, comparison->node_count);

	node->file = defused(pool, file);
	node->place = comparison->node_count;
	node->profile = profile_of(pool, diag);
	node->is_partial = diag->doubts[DOUBT_UNFINISHED] || diag->doubts[DOUBT_CUT] ||
			   diag->doubts[DOUBT_GPU];
	node->standing = pool_alloc(pool, node->profile.trait_count + 1, 1);
}

void compare_add_failure(struct comparison *comparison, const char *file, const char *why)
{
	struct pool *pool = &comparison->pool;

	*pool_push(pool, comparison->unread, comparison->unread_count) =
		(struct unread_file){ defused(pool, file), defused(pool, why) };
}

/* By everything but the figures. */
static int by_traits(const void *a, const void *b)
{
	const struct profile *left = &((const struct compared_node *)a)->profile;
	const struct profile *right = &((const struct compared_node *)b)->profile;
	int order = ORDER(left->trait_count, right->trait_count);

	for (size_t i = 0; !order && i < left->trait_count; i++) {
		order = trait_order(&left->traits[i], &right->traits[i]);
		if (!order && left->traits[i].kind != TRAIT_BANDWIDTH)
			order = ORDER(left->traits[i].value, right->traits[i].value);
	}
	return order;
}

static int by_standing(const void *a, const void *b)
{
	return strcmp(((const struct compared_node *)a)->standing,
		      ((const struct compared_node *)b)->standing);
}

static int by_place(const void *a, const void *b)
{
	return ORDER(((const struct compared_node *)a)->place,
		     ((const struct compared_node *)b)->place);
}

static int by_value(const void *a, const void *b)
{
	return ORDER(*(const double *)a, *(const double *)b);
}

static int by_size(const void *a, const void *b)
{
	const struct run *left = a, *right = b;

	return left->count == right->count ? by_place(left->nodes, right->nodes) :
					     ORDER(right->count, left->count);
}

/* Sets the run's typical profile and each node's standing. Its nodes have the same traits. */
static void find_typical(struct pool *pool, struct run *run)
{
	struct pool scratch = {};
	double *values = pool_alloc(&scratch, run->count, sizeof(*values));
	struct profile *typical = &run->typical;

	qsort(run->nodes, run->count, sizeof(*run->nodes), by_place);
	*typical = run->nodes->profile;
	if (run->count > 1)
		typical->traits =
			memcpy(pool_alloc(pool, typical->trait_count, sizeof(struct trait)),
			       typical->traits, typical->trait_count * sizeof(struct trait));
	for (size_t at = 0; at < typical->trait_count; at++) {
		struct trait *trait = &typical->traits[at];

		for (size_t i = 0; i < run->count; i++)
			values[i] = run->nodes[i].profile.traits[at].value;
		if (trait->kind == TRAIT_BANDWIDTH) {
			qsort(values, run->count, sizeof(*values), by_value);
			trait->value = values[run->count / 2];
		}
		for_each(node, run->nodes, run->count) {
			double value = node->profile.traits[at].value;

			node->standing[at] = value < trait->value ? '<' : '>';
			if (trait_same(trait->kind, trait->value, value))
				node->standing[at] = '=';
		}
	}
	pool_release(&scratch);
}

/* Sorts @nodes, and adds each stretch that @order finds equal and that bandwidth does not split. */
static void split(struct pool *pool, struct runs *runs, struct compared_node *nodes, size_t count,
		  int (*order)(const void *, const void *))
{
	qsort(nodes, count, sizeof(*nodes), order);
	while (count) {
		struct run run = { .nodes = nodes, .count = 1 };
		bool even = true;

		while (run.count < count && !order(nodes, nodes + run.count))
			run.count++;
		find_typical(pool, &run);
		for_each(node, nodes, run.count)
			even &= !by_standing(nodes, node);
		if (even)
			*pool_push(pool, runs->item, runs->count) = run;
		else
			split(pool, runs, nodes, run.count, by_standing);
		nodes += run.count;
		count -= run.count;
	}
}

/*
 * Two groups that each show more than the largest can agree with it and not with each other, so a
 * run is also set against the earlier groups of that sort.
 */
static struct group judge(struct comparison *comparison, const struct profile **typical,
			  const struct profile *profile)
{
	struct group group = {};

	for (size_t i = 0; i < comparison->group_count && !group.differs; i++) {
		struct pool scratch = {};
		struct changes changes;

		if (comparison->groups[i].differs)
			continue;
		changes = changes_between(&scratch, typical[i], profile);
		group.differs = changes_differ(&changes);
		group.against = group.differs ? i : 0;
		pool_release(&scratch);
	}
	if (comparison->group_count)
		group.changes = changes_between(&comparison->pool, typical[group.against], profile);
	return group;
}

static void make_groups(struct comparison *comparison, const struct runs *runs)
{
	struct pool *pool = &comparison->pool;
	const struct profile **typical = pool_alloc(pool, runs->count, sizeof(*typical));

	for_each(run, runs->item, runs->count) {
		struct group group = judge(comparison, typical, &run->typical);
		size_t index = 0;

		if (group.changes.count || !comparison->group_count) {
			index = comparison->group_count;
			typical[index] = &run->typical;
			*pool_push(pool, comparison->groups, comparison->group_count) = group;
		}
		for_each(node, run->nodes, run->count)
			node->group = index;
	}
}

static void name_members(struct comparison *comparison)
{
	qsort(comparison->nodes, comparison->node_count, sizeof(*comparison->nodes), by_place);
	for_each(node, comparison->nodes, comparison->node_count) {
		struct group *group = &comparison->groups[node->group];

		if (!group->files.count)
			group->software = node->profile.software;
		else if (!streq(group->software, node->profile.software))
			group->software = NULL;
		*pool_push(&comparison->pool, group->files.item, group->files.count) = node->file;
	}
}

/* No usual versions where a node's is not known, or where @kind does not set the group apart. */
static struct distinction distinguish(struct comparison *comparison, size_t index,
				      enum version_kind kind)
{
	struct distinction found = { word_of(&version_words, kind) };
	struct strings own = {};

	for_each(node, comparison->nodes, comparison->node_count) {
		const char *version = node->profile.versions[kind];

		if (node->group != index && node->group != comparison->groups[index].against)
			continue;
		if (!version)
			return (struct distinction){};
		strings_add(&comparison->pool, node->group == index ? &own : &found.usual, version);
	}
	if (own.count != 1 || strings_has(&found.usual, own.item[0]))
		return (struct distinction){};
	found.version = own.item[0];
	return found;
}

static void find_distinctions(struct comparison *comparison)
{
	for_each(group, comparison->groups, comparison->group_count)
		for (enum version_kind kind = 0; group->differs && kind < VERSION_KINDS; kind++) {
			struct distinction found =
				distinguish(comparison, group - comparison->groups, kind);

			if (found.version)
				*pool_push(&comparison->pool, group->distinctions,
					   group->distinction_count) = found;
		}
}

static bool is_undecided(const struct group *group)
{
	for_each(change, group->changes.item, group->changes.count)
		if (change->trend == TREND_UNKNOWN && change->deciding)
			return true;
	return false;
}

/* A version that every odd node has, and no usual one, is the first thing to look at. */
static const char *with_distinction(struct comparison *comparison, const char *answer)
{
	const struct distinction *shared = NULL;

	for_each(group, comparison->groups, comparison->group_count) {
		if (!group->differs)
			continue;
		if (!group->distinction_count ||
		    (shared && !streq(shared->version, group->distinctions->version)))
			return answer;
		shared = group->distinctions;
	}
	if (!shared)
		return answer;
	return pool_printf(&comparison->pool, "%s, which does not have %s %s", answer, shared->what,
			   shared->version);
}

static void conclude(struct comparison *comparison)
{
	size_t total = comparison->node_count, odd = 0, undecided = 0;
	struct pool *pool = &comparison->pool;
	const char *answer, *partial = NULL;

	for_each(node, comparison->nodes, total) {
		if (node->is_partial && !partial)
			partial = node->file;
		undecided += node->is_partial;
	}
	for_each(group, comparison->groups, comparison->group_count) {
		if (group->differs)
			odd += group->files.count;
		else if (is_undecided(group))
			undecided += group->files.count;
	}
	if (total < 2)
		answer = "There are not two reports to compare";
	else if (odd && total == 2)
		answer = "The two reports differ";
	else if (odd)
		answer = pool_printf(pool, "%zu of %zu reports differ%s from the largest group",
				     odd, total, odd == 1 ? "s" : "");
	else if (partial)
		answer = pool_printf(
			pool,
			"Could not tell whether the %zu reports are alike: %s is unfinished, cut short, or does not account for a GPU",
			total, partial);
	else if (undecided)
		answer = pool_printf(pool, "Could not tell whether the %zu reports are alike",
				     total);
	else
		answer = pool_printf(pool, "The %zu reports are alike%s", total,
				     comparison->group_count > 1 ? " in all that they share" : "");
	if (odd && total > 2)
		answer = with_distinction(comparison, answer);
	if (comparison->unread_count)
		answer = pool_printf(pool, "%s; %zu file%s could not be read", answer,
				     comparison->unread_count, plural(comparison->unread_count));
	comparison->answer = pool_printf(pool, "%s.", answer);

	if (comparison->unread_count || total < 2)
		comparison->status = STATUS_USAGE;
	else if (odd)
		comparison->status = STATUS_PROBLEM;
	else
		comparison->status = undecided ? STATUS_UNDECIDED : STATUS_GOOD;
}

void compare_finish(struct comparison *comparison)
{
	struct runs runs = {};

	if (comparison->node_count)
		split(&comparison->pool, &runs, comparison->nodes, comparison->node_count,
		      by_traits);
	if (runs.count) {
		qsort(runs.item, runs.count, sizeof(*runs.item), by_size);
		make_groups(comparison, &runs);
		name_members(comparison);
		find_distinctions(comparison);
	}
	conclude(comparison);
}
