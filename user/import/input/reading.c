// SPDX-License-Identifier: MIT
#include <err.h>
#include <errno.h>
#include <fnmatch.h>
#include <search.h>
#include <stdlib.h>

#include "import/input/reading.h"
#include "import/input/labels.h"
#include "import/input/sosreport.h"
#include "import/stream.h"

#define BUFFER_SIZE ((size_t)128 << 10)
#define BUFFER_MAX ((size_t)DOCUMENT_MAX_MIB << 20) /* a longer line is taken for several */

/* The tasks of one machine print at once, so each has a stream of its own. */
struct channel {
	struct machine *machine;
	const struct party *task; /* may be NULL */
	struct party *writer;	  /* of its last line */
	struct stream *stream;
};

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

void reading_release(struct reading *reading)
{
	free(reading->buffer);
}

static void file_release(struct file *file)
{
	for_each(channel, file->channels, file->channel_count) {
		file->reading->weight -= (*channel)->stream->pool.size;
		stream_free((*channel)->stream);
	}
	tdestroy(file->by_key, owned_by_pool);
	pool_release(&file->pool);
}

static int compare_channels(const void *a, const void *b)
{
	return memcmp(a, b, offsetof(struct channel, writer));
}

static struct channel *find_channel(struct file *file, struct machine *machine,
				    const struct party *task)
{
	struct channel key = { machine, task }, **found, *channel;

	if (file->last && file->last->machine == machine && file->last->task == task)
		return file->last;
	found = tfind(&key, &file->by_key, compare_channels);
	if (found)
		return *found;
	channel = pool_alloc(&file->pool, 1, sizeof(*channel));
	*channel = key;
	channel->stream = stream_new(&machine->import, file->reading->readers);
	file->reading->weight += channel->stream->pool.size;
	*pool_push(&file->pool, file->channels, file->channel_count) = channel;
	if (!tsearch(channel, &file->by_key, compare_channels))
		errx(2, "out of memory");
	return channel;
}

static void note_understood(struct file *file, struct machine *machine)
{
	struct import *import = &machine->import;
	const char *name = file->source->name;
	size_t weight = import->pool.size + machine->snap.pool.size;

	for_each(report, import->reports, import->report_count)
		weight += (*report)->snap.pool.size;
	file->reading->weight += weight - machine->weight;
	machine->weight = weight;
	import->understood = false;
	file->understood = machine->understood = true;
	if (!machine->files)
		machine->files = name;
	else if (machine->last_file != name &&
		 strlen(machine->files) < sizeof(machine->error.text) / 4)
		machine->files = pool_printf(&import->pool, "%s, %s", machine->files, name);
	machine->last_file = name;
}

/* Takes note of what the readers made of something that @writer wrote. */
static int account(struct file *file, struct party *writer, int status)
{
	struct reading *reading = file->reading;
	struct machine *machine = writer->machine;

	writer->spoke |= status || machine->import.understood;
	if (status < 0 || machine->import.understood)
		note_understood(file, machine);
	if (reading->weight > (size_t)FACTS_MAX_MIB << 20)
		return source_refuse(
			file->source,
			"what has been read takes more than %d MiB of memory, which is the limit; give fewer hosts at a time, and leave out repeats",
			FACTS_MAX_MIB);
	if (status >= 0)
		return 0;
	machine->status = status;
	/* The fault may lie in a wrong guess at hosts, or with a host that is not wanted. */
	if (reading->hosts->party_count && !reading->hosts->is_settled)
		return 0;
	*reading->error = machine->error;
	return status;
}

static int find_party(struct file *file, const char *name, size_t length, enum label_kind kind,
		      struct party **party)
{
	*party = hosts_party(file->reading->hosts, name, length, kind);
	if (*party)
		return 0;
	return source_refuse(
		file->source,
		"more than %d hosts and tasks, which is the limit; give fewer at a time",
		PARTY_MAX);
}

static const struct reader_row *ask_for_sender(const struct reading *reading, struct line *line)
{
	for (const struct reader_row *row = reading->readers; row->name; row++)
		if (row->reader->sender && line->length < LINE_SIZE &&
		    row->reader->sender(line->text, &line->sender))
			return row;
	return NULL;
}

static int deliver(struct file *file, struct line *line, struct party *label, bool has_prefix)
{
	const struct reader_row *first = ask_for_sender(file->reading, line);
	struct party *inner = NULL, *writer;
	struct machine *machine;
	struct stream *stream;
	int status;

	if (line->sender.host && !file->host) {
		status = find_party(file, line->sender.host, line->sender.host_length, LABEL_HOST,
				    &inner);
		if (status < 0)
			return status;
		if (line->sender.begins_section && !has_prefix) {
			file->section = inner;
			label = NULL;
		}
	}
	writer = hosts_writer(file->reading->hosts, label, inner);
	machine = hosts_machine(file->reading->hosts, writer);
	/* A host that --host leaves out has had its say in the first reading. */
	file->understood |= !machine && writer->spoke;
	if (!machine)
		return 0;
	writer->spoke |= machine->status < 0;
	if (machine->status < 0)
		return 0;
	file->last = find_channel(file, machine, label && label->kind == LABEL_TASK ? label : NULL);
	file->last->writer = writer;
	stream = file->last->stream;
	if (file->typed && file->typed->command_line > stream->command_line &&
	    writer != &file->reading->hosts->nobody)
		stream_set_command(stream, file->typed->command, file->typed->command_line);
	status = stream_line(stream, line, first);
	if (stream->command_line == line->place.line && !has_prefix)
		file->typed = stream;
	else if (stream->command_line == line->place.line && file->typed == stream)
		file->typed = NULL;
	return account(file, writer, status);
}

/* Blank lines with no prefix are taken to be those of whoever wrote the line above. */
static void count_blanks(struct file *file, unsigned int next_line)
{
	if (file->last && next_line > file->last_line)
		file->last->stream->line_count += next_line - file->last_line - 1;
	file->last_line = next_line;
}

static int take_line(void *data, struct line *line, const struct prefix *prefix,
		     enum label_source source)
{
	struct file *file = data;
	bool has_prefix = prefix->label && !file->host && !(prefix->is_journal && file->section);
	struct party *label = file->host ? file->host : file->section;

	if (has_prefix) {
		int status =
			find_party(file, prefix->label, prefix->label_length, prefix->kind, &label);

		if (status < 0)
			return status;
		label->is_certain |= source == LABEL_CERTAIN;
	}
	count_blanks(file, line->place.line);
	if (source == LABEL_HEADING) {
		file->section = label;
		return 0;
	}
	line_tidy(line);
	return deliver(file, line, label, has_prefix);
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
		status = count < 0 ? (int)count : source_count(file->source, TALLY_TEXT, count);
		if (status < 0)
			return status;
		whole = count ? whole_length(reading->buffer, length, length + count) : length;
		length += count;
		reading->buffer[length] = '\0';
		status = read_lines(file, labels, reading->buffer, whole, &line);
		if (status >= 0 && !count) {
			status = labels_end(labels);
			count_blanks(file, line.place.line + !line.cut);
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
	_cleanup_(labels_release) struct labels labels = { take_line, file };
	const char *command = sosreport_command(&file->pool, file->source->name);
	int status = 0;

	if (command) {
		struct line line = { pool_printf(&file->pool, "%s", command), strlen(command),
				     .place = { file->source->name, 1 } };

		status = take_line(file, &line, &(struct prefix){}, LABEL_CERTAIN);
	}
	if (status == 0)
		status = read_text(file, &labels);
	for_each(channel, file->channels, file->channel_count)
		if (status == 0 && (*channel)->machine->status == 0)
			status = account(file, (*channel)->writer, stream_end((*channel)->stream));
	return status;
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
	return account(file, writer,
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
	_cleanup_(file_release) struct file file = { reading, source };
	const struct reader_row *row = reading_whole(reading, source->name);
	const char *host = sosreport_of(&file.pool, source->name);
	int status = host ? find_party(&file, host, strlen(host), LABEL_HOST, &file.host) : 0;

	if (status == 0)
		status = row ? read_whole(&file, row) : read_as_text(&file);
	return status < 0 ? status : file.understood;
}
