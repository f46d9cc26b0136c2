// SPDX-License-Identifier: MIT
#include "import/formats/lspci/wrap.h"

#define FOLDS_FOR_SURE 4

static int refuse_list(struct import *import, const struct line *line)
{
	return import_refuse(
		import, line->place,
		"the lines of lspci were wrapped, which splits their values; give its output as a file: sudo lspci -nnDvvvxxxx >lspci.txt");
}

/*
 * An editor that fills paragraphs also joins lines, and then a register begins in the middle of
 * one.
 */
static bool is_refilled(const char *text)
{
	uint32_t byte;

	if (scan_until(text, " Control: I/O") || scan_until(text, "- Status: Cap") ||
	    scan_until(text, "+ Status: Cap"))
		return !strstr(text, "lspci");
	return scan_hex(scan_until(scan_until(text, "00: "), " 10: "), 2, 2, &byte);
}

int wrap_check_list(struct import *import, struct folds *folds, const struct line *line,
		    bool is_piece)
{
	unsigned int width = folds->last_width;
	bool follows = line->number == folds->last_number + 1;

	folds->last_width = line->width;
	folds->last_number = line->number;
	if (line->length > strlen("00:") + 16 * strlen(" 00") + 1 && is_refilled(line->text))
		return refuse_list(import, line);
	if (line->width > folds->widest)
		folds->widest = line->width;
	if (!is_piece || !follows || folds->vary || scan_text(line->text, "pcilib:"))
		return 0;
	/* A space at the edge may have been trimmed since. */
	folds->vary = width + 1 < folds->widest || (folds->count && width > folds->width + 1);
	folds->width = width;
	if (folds->vary || ++folds->count < FOLDS_FOR_SURE)
		return 0;
	return refuse_list(import, line);
}

void wrap_note_branch(struct last_branch *last, const struct line *line, const char *name)
{
	*last = (struct last_branch){ line->number };
	if (name)
		memccpy(last->name, name + (*name == ' '), '\0', sizeof(last->name) - 1);
}

/* Whether @text holds the rest of @vendor, of which the branch had only the start, or nothing. */
static bool completes(const struct last_branch *last, const char *text, const char *vendor)
{
	const char *rest = scan_text(vendor, last->name);

	if (!rest || !*rest)
		return false;
	return *last->name ? scan_text(text, rest + (*rest == ' ')) : scan_until(text, vendor);
}

int wrap_check_tree(struct import *import, struct last_branch *last, const struct line *line)
{
	const char *text = line->text;

	if (!last->number || line->number != last->number + 1)
		return 0;
	if (completes(last, text, "NVIDIA Corporation") ||
	    completes(last, text, "Mellanox Technologies") ||
	    (!*last->name && (strstr(text, "]--") || strstr(text, "]-+"))))
		return import_refuse(
			import, line->place,
			"the PCI tree was wrapped, and this line is the rest of a branch; give it as a file: lspci -tvnn >tree.txt");
	/* A deep branch has so long an indent that the bars alone fill a line. */
	if (!text[strspn(text, " |")])
		*last = (struct last_branch){ line->number };
	return 0;
}
