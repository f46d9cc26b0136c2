// SPDX-License-Identifier: MIT
#include <ctype.h>
#include <err.h>
#include <search.h>
#include <stdlib.h>

#include "import/input/labels.h"

#define BELIEVED_MAX 65536

enum likeness {
	LIKE_NOTHING,
	LIKE_WORD, /* "atlas", "DGX-1" */
	LIKE_TASK, /* "12" */
	LIKE_HOST, /* "node12", "192.0.2.1" */
};

/* Tags that the kernel and common programs put before several lines of their own. */
static bool is_tag(const char *label)
{
	static const char *const tags[] = { "AMD-Vi", "error", "iommu",	 "kernel",     "libibverbs",
					    "lspci",  "mlx5",  "pcilib", "slurmstepd", "smpboot",
					    "srun",   "uname", "warning" };

	for_each(tag, tags, ARRAY_SIZE(tags))
		if (streq(label, *tag))
			return true;
	return streq(label, "nvidia") || scan_text(label, "nvidia-nv") ||
	       scan_text(label, "nvidia-modeset") || scan_text(label, "nvidia-peermem");
}

static enum likeness likeness_of(const char *label, size_t length)
{
	size_t digits = 0, capitals = 0, dashes = 0, underscores = 0;

	for (size_t i = 0; i < length; i++) {
		bool is_capital = label[i] >= 'A' && label[i] <= 'Z';

		if (is_capital && i && label[i - 1] >= 'a') /* as in lspci's LnkCtl2 */
			return LIKE_NOTHING;
		capitals += is_capital;
		digits += label[i] >= '0' && label[i] <= '9';
		dashes += label[i] == '-';
		underscores += label[i] == '_';
	}
	if (!isalnum((unsigned char)*label) || ((capitals || underscores) && !digits && !dashes))
		return LIKE_NOTHING;
	if (digits == length)
		return LIKE_TASK;
	return digits && !capitals && !underscores ? LIKE_HOST : LIKE_WORD;
}

/* "10: 00 00 ..." in a hex dump, which may be cut anywhere. */
static bool is_hex_row(const char *text, const struct line *line)
{
	uint32_t number;
	const char *rest = scan_text(scan_hex(text, 2, 8, &number), ":");

	if (!rest || number % 16)
		return false;
	if (line->cut && strlen(rest) < strlen(" 00 00 00"))
		return true;
	for (int i = 0; i < 3; i++)
		rest = scan_hex(scan_text(rest, " "), 2, 2, &number);
	return at_word_end(rest);
}

/* A name, or several as clush -bL folds them: "node[1-3,7],login1". */
static size_t label_length(const char *text)
{
	const char *end = text + prefix_host_length(text);

	while (end > text && (*end == '[' || *end == ',')) {
		size_t range = strspn(end + 1, "0123456789,-");

		/* One number in brackets is a process's. */
		if (*end == '[' &&
		    (end[range + 1] != ']' || range == strspn(end + 1, "0123456789")))
			break;
		end += *end == '[' ? range + 2 : 1;
		end += prefix_host_length(end);
	}
	return end - text;
}

/* Copies the label that @line may begin with to @label. */
static bool find_label(const struct line *line, char label[static LABEL_SIZE])
{
	const char *start = line_start(line);
	size_t length = label_length(start);

	if (start[length] != ':' || !at_word_end(start + length + 1) || !length ||
	    length >= LABEL_SIZE || is_hex_row(start, line) || !likeness_of(start, length))
		return false;
	*(char *)mempcpy(label, start, length) = '\0';
	return true;
}

static int compare_labels(const void *a, const void *b)
{
	return strcmp(a, b);
}

static int compare_entries(const void *a, const void *b)
{
	return strcmp(*(const char *const *)a, *(const char *const *)b);
}

static bool is_believed(const struct labels *labels, const char *label)
{
	return tfind(label, &labels->believed, compare_labels);
}

static void believe(struct labels *labels, const char *label)
{
	if (is_believed(labels, label) || labels->believed_count++ >= BELIEVED_MAX)
		return;
	search_tree_add(pool_printf(&labels->pool, "%s", label), &labels->believed, compare_labels);
}

/* @is_whole: the run is all that the file holds. */
static void judge_run(struct labels *labels, bool is_whole)
{
	const char *sorted[HELD_MAX];
	size_t count = labels->held_count, next;

	for (size_t i = 0; i < count; i++)
		sorted[i] = labels->held[i].label;
	qsort(sorted, count, sizeof(*sorted), compare_entries);
	for (size_t i = 0; i < count; i = next) {
		enum likeness likeness = likeness_of(sorted[i], strlen(sorted[i]));
		bool is_borne_out;

		for (next = i; next < count && streq(sorted[next], sorted[i]);)
			next++;
		is_borne_out = labels->announced || next - i > 2;
		if (likeness != LIKE_WORD)
			is_borne_out |= next - i > 1 || is_whole;
		if (likeness == LIKE_HOST)
			is_borne_out |=
				(i && prefix_are_siblings(sorted[i], sorted[i - 1])) ||
				(next < count && prefix_are_siblings(sorted[i], sorted[next]));
		if (is_borne_out && !is_tag(sorted[i]))
			believe(labels, sorted[i]);
	}
}

static int take_labelled(struct labels *labels, struct line *line, const char *label)
{
	struct prefix prefix = { label, strlen(label), LABEL_HOST };
	const char *end = line_start(line) + prefix.label_length + 1;
	uint32_t task;

	if (at_line_end(scan_uint(label, &task)))
		prefix.kind = LABEL_TASK;
	line_skip_to(line, end + (*end == ' '));
	prefix_strip(line, &prefix);
	/* A launcher's pod or unit may log what srun or pdsh gathered. */
	return labels->take(labels->data, line, &prefix, LABEL_GUESSED);
}

static int flush(struct labels *labels, bool is_whole)
{
	int status = 0;

	if (!labels->held_count)
		return 0;
	judge_run(labels, is_whole);
	for_each(held, labels->held, labels->held_count) {
		if (status >= 0 && is_believed(labels, held->label))
			status = take_labelled(labels, &held->line, held->label);
		else if (status >= 0)
			status = labels->take(labels->data, &held->line, &held->prefix,
					      LABEL_CERTAIN);
		free(held->copy);
	}
	labels->held_count = 0;
	return status;
}

static int hold(struct labels *labels, const struct line *line, const struct prefix *prefix,
		const char *label)
{
	char *copy = malloc(line->length + strlen(label) + prefix->label_length + 2), *at;
	struct held *held;

	if (!copy)
		errx(2, "out of memory");
	if (!labels->held)
		labels->held = pool_alloc(&labels->pool, HELD_MAX, sizeof(*held));
	held = &labels->held[labels->held_count++];
	at = stpcpy(copy, line->text) + 1;
	*held = (struct held){ *line, *prefix, at, copy };
	held->line.text = copy;
	at = stpcpy(at, label) + 1;
	if (prefix->label)
		held->prefix.label = memcpy(at, prefix->label, prefix->label_length);
	/* A long line is a document's, and holding many would fill memory. */
	return labels->held_count == HELD_MAX || line->length > 1 << 20 ?
		       flush(labels, !labels->after_others) :
		       0;
}

/* Sixteen dashes from dshbak and fifteen from clush, above and below "node[1-4] (4)". */
static bool follow_heading(struct labels *labels, const char *text)
{
	size_t dashes = *text == '-' ? strspn(text, "-") : 0, length;

	if ((dashes == 15 || dashes == 16) && !text[dashes]) {
		labels->heading_lines = labels->heading_lines == 2 ? 3 : 1;
		return true;
	}
	if (labels->heading_lines != 1) {
		labels->heading_lines = 0;
		return false;
	}
	length = strcspn(text, " :");
	labels->heading_lines = 0;
	if (!prefix_host_length(text) || length >= LABEL_SIZE ||
	    (text[length] && !scan_text(text + length, " (")))
		return false;
	*(char *)mempcpy(labels->heading, text, length) = '\0';
	labels->heading_lines = 2;
	return true;
}

static bool runs_labeller(const char *text)
{
	const char *prompt = strchr(text, '$');

	if (!prompt)
		prompt = strchr(text, '#');
	return prompt && (scan_text(prompt + 1, " pdsh ") || scan_text(prompt + 1, " clush "));
}

int labels_line(struct labels *labels, struct line *line)
{
	struct prefix prefix = {};
	char label[LABEL_SIZE];
	int status;

	prefix_strip(line, &prefix);
	if (!*line_start(line) && (!prefix.label || labels->held_count))
		return 0;
	if (!prefix.from_kernel && find_label(line, label)) {
		if (!labels->held_count && is_believed(labels, label))
			return take_labelled(labels, line, label);
		return hold(labels, line, &prefix, label);
	}
	status = flush(labels, false);
	if (status < 0)
		return status;
	labels->after_others = true;
	labels->announced = !prefix.has_rank && runs_labeller(line->text);
	if (!follow_heading(labels, line_start(line)))
		return labels->take(labels->data, line, &prefix, LABEL_CERTAIN);
	if (labels->heading_lines < 3)
		return 0;
	prefix = (struct prefix){ labels->heading, strlen(labels->heading), LABEL_HOST };
	return labels->take(labels->data, line, &prefix, LABEL_HEADING);
}

int labels_end(struct labels *labels)
{
	return flush(labels, !labels->after_others);
}

void labels_release(struct labels *labels)
{
	for_each(held, labels->held, labels->held_count)
		free(held->copy);
	tdestroy(labels->believed, owned_by_pool);
	pool_release(&labels->pool);
}
