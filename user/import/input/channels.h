/* SPDX-License-Identifier: MIT */
/* Sends each line of one file to the readers of the machine, and the task, that wrote it. */
#pragma once

#include "import/input/labels.h"
#include "import/input/reading.h"

struct file {
	struct reading *reading;
	struct source *source;
	struct pool pool;
	struct party *host;    /* of the sosreport that it is in */
	struct party *section; /* the host that a heading has named */
	struct channel **channels, *last;
	size_t channel_count;
	void *by_key;		/* a tsearch() tree of them */
	struct stream *typed;	/* the last to hold a command with no prefix, which all hosts ran */
	unsigned int last_line; /* the number of the last that went anywhere */
	bool understood;
};

/* Takes a line from labels.h. @data is the file. */
int channels_line(void *data, struct line *line, const struct prefix *prefix,
		  enum label_source source);

/* Blank lines with no prefix are taken to be those of whoever wrote the line above. */
void channels_count_blanks(struct file *file, unsigned int next_line);

int channels_end(struct file *file);

/* Like hosts_party(), but fails with a message. */
int channels_party(struct file *file, const char *name, size_t length, enum label_kind kind,
		   struct party **party);

/* Takes note of @status, which the readers gave for something that @writer wrote. */
int channels_account(struct file *file, struct party *writer, int status);

void channels_release(struct file *file);
