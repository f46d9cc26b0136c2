// SPDX-License-Identifier: MIT
/* What a comparison comes to, once its nodes are in groups. */
#include "compare/nodes.h"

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

void comparison_conclude(struct comparison *comparison)
{
	size_t total = comparison->node_count, odd = 0, undecided = 0;
	struct pool *pool = &comparison->pool;
	const char *answer, *partial = NULL;

	find_distinctions(comparison);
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
