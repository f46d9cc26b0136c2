// SPDX-License-Identifier: MIT
#include <err.h>
#include <errno.h>
#include <fnmatch.h>
#include <stdlib.h>

#include "import/input/channels.h"
#include "import/input/sosreport.h"
#include "import/stream.h"

#define BUFFER_SIZE ((size_t)128 << 10)
#define BUFFER_MAX ((size_t)DOCUMENT_MAX_MIB << 20) /* a longer line is taken for several */

void reading_release(struct reading *reading)
{
	free(reading->buffer);
}

/* @text is whole lines, but at the end of the file, and has a spare byte after it. */
static int read_lines(struct file *file, struct labels *labels, char *text, size_t length,
		      struct line *line)
{
	char *end = text + length, spare = *end;
	int status = 0;

	while (status >= 0 && line_next(&text, end, line)) {
		if (++file->reading->line_count > LINE_COUNT_MAX)
			return error_set(
				file->reading->error, E2BIG,
				PLACE
				": more than %d lines of input, which is the limit; give only the parts that bear on the GPUs",
				PLACE_OF(line->place), LINE_COUNT_MAX);
		status = labels_line(labels, line);
	}
	*end = spare;
	return status;
}

/* How much of @text is whole lines, given that its first @old bytes hold no line break. */
static size_t whole_length(const char *text, size_t old, size_t length)
{
	size_t start = old ? old - 1 : 0;
	const char *last = memrchr(text + start, '\n', length - start);

	/* The line feed of a final carriage return may be yet to come. */
	if (!last)
		last = memrchr(text + start, '\r', length - start - 1);
	if (last)
		return last + 1 - text;
	return length >= BUFFER_MAX ? length : 0;
}

static int read_text(struct file *file, struct labels *labels)
{
	struct reading *reading = file->reading;
	struct line line = { .place.file = file->source->name };
	size_t length = 0;

	for (;;) {
		ssize_t count;
		size_t whole;
		int status;

		if (length + BUFFER_SIZE >= reading->buffer_size) {
			reading->buffer_size = length + length / 4 + 2 * BUFFER_SIZE;
			reading->buffer = realloc(reading->buffer, reading->buffer_size);
			if (!reading->buffer)
				errx(2, "out of memory");
		}
		count = source_read(file->source, reading->buffer + length, BUFFER_SIZE);
		status = count < 0 ? (int)count : source_count(file->source, TOTAL_TEXT, count);
		if (status < 0)
			return status;
		whole = count ? whole_length(reading->buffer, length, length + count) : length;
		length += count;
		reading->buffer[length] = '\0';
		status = read_lines(file, labels, reading->buffer, whole, &line);
		if (status >= 0 && !count) {
			status = labels_end(labels);
			channels_count_blanks(file, line.place.line + !line.cut);
		}
		if (status < 0 || !count)
			return status;
		length -= whole;
		if (whole)
			memmove(reading->buffer, reading->buffer + whole, length);
	}
}

static int read_as_text(struct file *file)
{
	_cleanup_(labels_release) struct labels labels = { channels_line, file };
	const char *command = sosreport_command(&file->pool, file->source->name);
	int status = 0;

	if (command) {
		struct line line = { pool_printf(&file->pool, "%s", command), strlen(command),
				     .place = { file->source->name, 1 } };

		status = channels_line(file, &line, &(struct prefix){}, LABEL_CERTAIN);
	}
	if (status == 0)
		status = read_text(file, &labels);
	return status < 0 ? status : channels_end(file);
}

static int read_whole(struct file *file, const struct reader_row *row)
{
	struct party *writer = hosts_writer(file->reading->hosts, file->host, NULL);
	struct machine *machine = hosts_machine(file->reading->hosts, writer);
	char bytes[WHOLE_FILE_SIZE + 1] = {};
	size_t length = 0;
	ssize_t count;

	do {
		count = source_read(file->source, bytes + length, WHOLE_FILE_SIZE - length);
		if (count < 0)
			return (int)count;
		length += count;
	} while (count && length < WHOLE_FILE_SIZE);
	file->understood = true;
	if (!machine || machine->status < 0)
		return 0;
	if (!machine->file_stream)
		machine->file_stream = stream_new(&machine->import, file->reading->readers);
	return channels_account(
		file, writer,
		row->reader->file(&machine->import,
				  machine->file_stream->states[row - file->reading->readers],
				  file->source->name, bytes, length));
}

const struct reader_row *reading_whole(const struct reading *reading, const char *name)
{
	for (const struct reader_row *row = reading->readers; row->name; row++)
		for (const char *const *pattern = row->reader->files; pattern && *pattern;
		     pattern++)
			if (fnmatch(*pattern, name, 0) == 0)
				return row;
	return NULL;
}

int reading_file(struct reading *reading, struct source *source)
{
	_cleanup_(channels_release) struct file file = { reading, source };
	const struct reader_row *row = reading_whole(reading, source->name);
	const char *host = sosreport_of(&file.pool, source->name);
	int status = host ? channels_party(&file, host, strlen(host), LABEL_HOST, &file.host) : 0;

	if (status == 0)
		status = row ? read_whole(&file, row) : read_as_text(&file);
	return status < 0 ? status : file.understood;
}
