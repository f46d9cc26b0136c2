// SPDX-License-Identifier: MIT
#include <archive.h>
#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/param.h>
#include <unistd.h>

#include "import/input/source.h"

int source_refuse(struct source *source, const char *format, ...)
{
	struct budget *budget = source->budget;
	char text[sizeof(budget->error->text) / 2];
	va_list args;

	va_start(args, format);
	vsnprintf(text, sizeof(text), format, args);
	va_end(args);
	if (!budget->status)
		budget->status = error_set(budget->error, EINVAL, "%s: %s", source->name, text);
	return budget->status;
}

int source_fail(struct source *source, int code)
{
	return source_refuse(source,
			     "%s; give a file such as the output of: sudo lspci -nnDvvvxxxx",
			     strerror(code));
}

int source_damaged(struct source *source, struct archive *archive)
{
	const char *cause = archive_error_string(archive);

	return source_refuse(
		source,
		"the packed data is cut short or damaged (%s); ask for the file again, or unpack what is left of it and give that",
		cause ? cause : "it cannot be unpacked");
}

int source_count(struct source *source, enum total total, size_t count)
{
	source->budget->used[total] += count;
	if (total == TOTAL_NONE || source->budget->used[total] <= (size_t)INPUT_MAX_MIB << 20)
		return 0;
	return source_refuse(
		source,
		"more than %d MiB of input after unpacking, which is the limit; give only the files that bear on the GPUs, or unpack a sosreport and give its directory",
		INPUT_MAX_MIB);
}

/* Pages that are never written cost nothing, so the whole size is asked for at once. */
static void spool_add(struct spool *spool, const void *bytes, size_t count)
{
	const size_t size = (size_t)SPOOL_MAX_MIB << 20;

	if (!spool->data && !spool->overflowed)
		spool->data = malloc(size);
	if (!spool->data || spool->length + count > size) {
		free(spool->data);
		*spool = (struct spool){ .overflowed = true };
		return;
	}
	memcpy(spool->data + spool->length, bytes, count);
	spool->length += count;
}

static ssize_t read_spooled(struct source *source, void *buffer, size_t size)
{
	struct spool *spool = source->spool;
	ssize_t count = 0;

	if (source->spool_used < spool->length) {
		count = (ssize_t)MIN(size, spool->length - source->spool_used);
		memcpy(buffer, spool->data + source->spool_used, count);
	} else if (!spool->ended) {
		count = read(source->fd, buffer, size);
		if (count < 0)
			return count;
		spool_add(spool, buffer, count);
		spool->ended = count == 0;
	}
	source->spool_used += count;
	return count;
}

static ssize_t fetch(struct source *source, void *buffer, size_t size)
{
	ssize_t count;
	int status;

	if (source->ended)
		return 0;
	if (source->archive) {
		count = archive_read_data(source->archive, buffer, size);
		if (count < 0)
			return source_damaged(source, source->archive);
	} else {
		count = source->spool ? read_spooled(source, buffer, size) :
					read(source->fd, buffer, size);
		if (count < 0)
			return source_fail(source, errno);
	}
	source->ended = count == 0;
	status = source_count(source, source->total, count);
	return status < 0 ? status : count;
}

int source_peek(struct source *source)
{
	while (source->head_length < SOURCE_HEAD_SIZE) {
		ssize_t count = fetch(source, source->head + source->head_length,
				      SOURCE_HEAD_SIZE - source->head_length);

		if (count <= 0)
			return (int)count;
		source->head_length += count;
	}
	return 0;
}

ssize_t source_read(struct source *source, void *buffer, size_t size)
{
	size_t count = source->head_length - source->head_used;

	if (!count)
		return fetch(source, buffer, size);
	if (count > size)
		count = size;
	memcpy(buffer, source->head + source->head_used, count);
	source->head_used += count;
	return (ssize_t)count;
}

int source_drain(struct source *source)
{
	char block[16 << 10];
	ssize_t count;

	do
		count = source_read(source, block, sizeof(block));
	while (count > 0);
	return (int)count;
}
