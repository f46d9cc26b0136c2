// SPDX-License-Identifier: MIT
#include <errno.h>
#include <search.h>

#include "import/input/channels.h"
#include "import/stream.h"

/* The tasks of one machine print at once, so each has a stream of its own. */
struct channel {
	struct machine *machine;
	const struct party *task; /* may be NULL */
	struct party *writer;	  /* of its last line */
	struct stream *stream;
};

void channels_release(struct file *file)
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
	search_tree_add(channel, &file->by_key, compare_channels);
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

int channels_account(struct file *file, struct party *writer, int status)
{
	struct reading *reading = file->reading;
	struct machine *machine = writer->machine;

	writer->spoke |= status || machine->import.understood;
	if (status < 0 || machine->import.understood)
		note_understood(file, machine);
	if (reading->weight + reading->hosts->pool.size > (size_t)FACTS_MAX_MIB << 20)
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

int channels_party(struct file *file, const char *name, size_t length, enum label_kind kind,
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
		status = channels_party(file, line->sender.host, line->sender.host_length,
					LABEL_HOST, &inner);
		if (status < 0)
			return status;
		if (line->sender.begins_section && !has_prefix) {
			file->section = inner;
			label = NULL;
		}
	}
	writer = hosts_writer(file->reading->hosts, label, inner);
	if (hosts_must_start_over(file->reading->hosts, line->length))
		return -ERESTART;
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
	return channels_account(file, writer, status);
}

void channels_count_blanks(struct file *file, unsigned int next_line)
{
	if (file->last && next_line > file->last_line)
		file->last->stream->line_count += next_line - file->last_line - 1;
	file->last_line = next_line;
}

int channels_line(void *data, struct line *line, const struct prefix *prefix,
		  enum label_source source)
{
	struct file *file = data;
	bool has_prefix = prefix->label && !file->host && !(prefix->is_journal && file->section);
	struct party *label = file->host ? file->host : file->section;

	if (has_prefix) {
		int status = channels_party(file, prefix->label, prefix->label_length, prefix->kind,
					    &label);

		if (status < 0)
			return status;
		label->is_certain |= source == LABEL_CERTAIN;
	}
	channels_count_blanks(file, line->place.line);
	if (source == LABEL_HEADING) {
		file->section = label;
		return 0;
	}
	line_tidy(line);
	return deliver(file, line, label, has_prefix);
}

int channels_end(struct file *file)
{
	int status = 0;

	for_each(channel, file->channels, file->channel_count)
		if (status == 0 && (*channel)->machine->status == 0)
			status = channels_account(file, (*channel)->writer,
						  stream_end((*channel)->stream));
	return status;
}
