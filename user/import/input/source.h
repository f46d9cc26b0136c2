/* SPDX-License-Identifier: MIT */
/* The bytes of one file, as they come from the system, a decompressor or an archive. */
#pragma once

#include <sys/types.h>

#include "base/error.h"

#define INPUT_MAX_MIB 256
#define SPOOL_MAX_MIB 64
#define SOURCE_HEAD_SIZE 512 /* a tar header, the longest thing that tells what a file is */

/* Each of these totals has the same limit. */
enum total {
	TOTAL_NONE,
	TOTAL_STORED,	/* read from the system */
	TOTAL_UNPACKED, /* made by a decompressor */
	TOTAL_TEXT,	/* cut into lines */
	TOTAL_COUNT
};

/* What all the sources of one reading share. */
struct budget {
	size_t used[TOTAL_COUNT];
	struct error *error;
	int status; /* of the first failure, whose message stands */
};

/* What has come through a pipe, kept so that it can be read a second time. */
struct spool {
	char *data;
	size_t length;
	bool ended;
	bool overflowed; /* past SPOOL_MAX_MIB, and so given up */
};

struct source {
	const char *name; /* for messages */
	struct budget *budget;
	enum total total;

	struct archive *archive; /* at the member to be read; else the bytes come from @fd */
	int fd;
	struct spool *spool; /* if there is one, it is read first, and then added to */
	size_t spool_used;
	bool ended;
	char head[SOURCE_HEAD_SIZE];
	size_t head_length, head_used;
};

/* Fills @source->head, which source_read() will still give. */
int source_peek(struct source *source);

/* Returns the number of bytes, 0 at the end, or a negative errno with the message set. */
ssize_t source_read(struct source *source, void *buffer, size_t size);

/* Reads to the end, and keeps nothing. */
int source_drain(struct source *source);

int source_count(struct source *source, enum total total, size_t count);

/* These set the message, unless an earlier failure has, and return a negative errno. */
int source_fail(struct source *source, int code);
int source_damaged(struct source *source, struct archive *archive);
int source_refuse(struct source *source, const char *format, ...) _printf_(2, 3);
