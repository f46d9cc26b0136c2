/* SPDX-License-Identifier: MIT */
/*
 * A terminal or a mailer that wraps lspci's lines cuts "x16" to "x1", or a GPU from its name. The
 * pieces cannot be put together for certain, so such a paste is refused.
 */
#pragma once

#include "import/reader.h"

/* Of a list. Wrapping between words does no harm there, so this looks for one fixed width. */
struct folds {
	unsigned int last_width, last_number; /* of the line before */
	unsigned int widest;
	unsigned int width, count; /* of the lines that a piece has followed */
	bool vary;
};

/* Takes each line. @is_piece: it is no heading or row, and has less indent than a register has. */
int wrap_check_list(struct import *import, struct folds *folds, const struct line *line,
		    bool is_piece);

/* Of a tree. */
struct last_branch {
	unsigned int number; /* of its line, or of the last line that may be a piece of it */
	char name[24];	     /* the start of its device's */
};

/* @name is NULL if the line ends before any device. */
void wrap_note_branch(struct last_branch *last, const struct line *line, const char *name);

/* Takes each line that is no branch. */
int wrap_check_tree(struct import *import, struct last_branch *last, const struct line *line);
