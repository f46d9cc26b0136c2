// SPDX-License-Identifier: MIT
#include "import/document.h"
#include "import/stream.h"

struct stream {
	struct pool pool;
	const struct reader_row *readers;
	void **states;
	struct gatherer gatherer;
	char command[LINE_SIZE];
};

static void stream_release(struct stream *stream)
{
	gatherer_release(&stream->gatherer);
	pool_release(&stream->pool);
}

static int offer(struct import *import, struct stream *stream, struct line *line)
{
	int status;

	if (++import->line_count > LINE_COUNT_MAX)
		return import_refuse(import, line->place,
				     "more than %d lines of input, which is the limit; give only "
				     "the parts that hold lspci's and nvidia-smi's output",
				     LINE_COUNT_MAX);
	line->sender.run = import->run_count;
	/* Documents come first, since their strings may quote any other format. */
	status = gatherer_line(&stream->gatherer, import, line);
	if (status || line->length >= LINE_SIZE)
		return status;
	for (size_t i = 0; stream->readers[i].name; i++) {
		const struct reader *reader = stream->readers[i].reader;

		status = reader->line ? reader->line(import, stream->states[i], line) : 0;
		if (status)
			return status;
	}
	if (line_names_program(line)) {
		import->command = memcpy(stream->command, line->text, strlen(line->text) + 1);
		import->run_count++;
	}
	return 0;
}

int import_text(struct import *import, const struct reader_row *readers, const char *name,
		char *text, size_t length)
{
	_cleanup_(stream_release) struct stream stream = { .readers = readers,
							   .gatherer.readers = readers };
	struct line line = { .place.file = name };
	char *end = text + length;
	size_t count = 0;
	int status = 0;

	import->understood = false;
	import->stray_acs = (struct place){};
	import->command = NULL;
	import->cuda = NULL;
	import->run_count++;
	for (; readers[count].name;)
		*pool_push(&stream.pool, stream.states, count) = NULL;
	for (size_t i = 0; i < count; i++)
		stream.states[i] = pool_alloc(&stream.pool, 1, readers[i].reader->state_size);
	while (status >= 0 && line_next(&text, end, &line)) {
		status = offer(import, &stream, &line);
		memset(line.text, 0, line.length);
	}
	import->ended_lines = line.place.line - line.cut;
	if (status >= 0)
		status = gatherer_end(&stream.gatherer, import);
	for (size_t i = 0; status >= 0 && i < count; i++)
		if (readers[i].reader->end)
			status = readers[i].reader->end(import, stream.states[i]);
	import->command = NULL;
	return status < 0 ? status : 0;
}
