// SPDX-License-Identifier: MIT
#include <errno.h>
#include <jansson.h>

#include "base/text.h"
#include "report/terminal/compare.h"

#define LINE_WIDTH 100
#define USUAL_NAMED 6 /* of the largest group; the others are what the reader is after */

static void print_files(FILE *out, const struct strings *files, size_t most, size_t column)
{
	for (size_t i = 0; i < files->count && i < most; i++) {
		size_t width = strlen(files->item[i]) + 1;

		if (i && column + width > LINE_WIDTH)
			column = fprintf(out, "\n   ") - 1;
		fprintf(out, " %s", files->item[i]);
		column += width;
	}
	if (files->count > most)
		fprintf(out, " and %zu more", files->count - most);
	fputc('\n', out);
}

static void print_changes(FILE *out, const struct group *group, const struct group *against)
{
	for (enum trend trend = TREND_WORSE; trend < TREND_UNKNOWN; trend++)
		for_each(change, group->changes.item, group->changes.count)
			if (change->trend == trend)
				fprintf(out, "  %-8s %s\n", word_of(&trend_words, trend),
					change->text);
	for_each(change, group->changes.item, group->changes.count)
		if (change->trend == TREND_UNKNOWN)
			fprintf(out, "  %-8s %s: %s\n", word_of(&trend_words, TREND_UNKNOWN),
				change->text, change->now ? "shown only here" : "not shown here");
	if (group->software && against->software && !streq(group->software, against->software))
		fprintf(out, "  %-8s %s instead of %s\n", "runs", group->software,
			against->software);
}

static void print_group(FILE *out, const struct comparison *comparison, size_t index)
{
	const struct group *group = &comparison->groups[index];
	int column = fprintf(out, "\nGroup %zu, %zu report%s", index + 1, group->files.count,
			     plural(group->files.count));

	if (index)
		column += fprintf(out, ", against group %zu", group->against + 1);
	fputc(':', out);
	print_files(out, &group->files, index ? SIZE_MAX : USUAL_NAMED, column);
	print_changes(out, group, &comparison->groups[group->against]);
}

int report_comparison(FILE *out, const struct comparison *comparison)
{
	const struct group *groups = comparison->groups;

	fprintf(out, "%s\n", comparison->answer);
	if (comparison->node_count == 2 && comparison->group_count == 2) {
		fprintf(out, "\n%s, against %s:\n", groups[1].files.item[0],
			groups[0].files.item[0]);
		print_changes(out, &groups[1], &groups[0]);
	} else {
		for (size_t i = 0; i < comparison->group_count; i++)
			print_group(out, comparison, i);
	}
	if (comparison->failure_count)
		fputs("\nNot read:\n", out);
	for_each(failure, comparison->failures, comparison->failure_count) {
		if (strstr(failure->why, failure->file))
			fprintf(out, "  %s\n", failure->why);
		else
			fprintf(out, "  %s: %s\n", failure->file, failure->why);
	}
	return ferror(out) ? -EIO : 0;
}

/* A file's name need not be UTF-8, which JSON must be. */
static json_t *json_of_text(const char *text)
{
	struct pool pool = {};
	json_t *string = json_string(text) ?: json_string(text_keep(&pool, text, TEXT_MAX));

	pool_release(&pool);
	return string;
}

static json_t *json_of_texts(const struct strings *strings)
{
	json_t *array = json_array();

	for_each(text, strings->item, strings->count)
		json_array_append_new(array, json_of_text(*text));
	return array;
}

static json_t *json_of_group(const struct group *group, bool first)
{
	json_t *changes = json_array();

	for_each(change, group->changes.item, group->changes.count)
		json_array_append_new(
			changes, json_pack("{ss ss so ss? ss? ss}", "what", change->what, "trend",
					   word_of(&trend_words, change->trend), "subjects",
					   json_of_texts(&change->subjects), "was", change->was,
					   "now", change->now, "text", change->text));
	return json_pack("{so ss? sb so? so}", "files", json_of_texts(&group->files), "software",
			 group->software, "differs", group->differs, "against",
			 first ? NULL : json_integer(group->against), "changes", changes);
}

int report_comparison_json(FILE *out, const struct comparison *comparison)
{
	json_t *groups = json_array(), *failures = json_array();
	json_auto_t *report = json_pack("{si ss si so so}", "schema", SCHEMA_VERSION, "answer",
					comparison->answer, "status", comparison->status, "groups",
					groups, "unreadable", failures);

	for_each(group, comparison->groups, comparison->group_count)
		json_array_append_new(groups, json_of_group(group, group == comparison->groups));
	for_each(failure, comparison->failures, comparison->failure_count)
		json_array_append_new(failures,
				      json_pack("{so so}", "file", json_of_text(failure->file),
						"why", json_of_text(failure->why)));
	if (json_dumpf(report, out, JSON_INDENT(1)) < 0 || fputc('\n', out) == EOF)
		return -EIO;
	return 0;
}
