// SPDX-License-Identifier: MIT
/* Reads all the inputs, twice if hosts demand it, and makes a snapshot of each machine. */
#include <errno.h>
#include <stdlib.h>

#include "import/import.h"
#include "import/input/reading.h"
#include "import/input/sosreport.h"
#include "import/input/walk.h"
#include "import/stream.h"

#define NAMED_MAX 20 /* of the files that are skipped */

struct inputs {
	const struct import_request *request;
	struct input *input; /* one for each of the request's paths */
	struct pool pool;
	struct hosts hosts;
	struct reading reading;
	const char *skipped[NAMED_MAX]; /* each is a name, and why */
	size_t skipped_count, file_count;
};

static void inputs_release(struct inputs *inputs)
{
	for_each(input, inputs->input, inputs->request->count)
		input_release(input);
	reading_release(&inputs->reading);
	hosts_release(&inputs->hosts);
	pool_release(&inputs->pool);
}

static bool is_binary(const struct source *source)
{
	return memchr(source->head, '\0', source->head_length);
}

static const char *guess_trouble(const struct source *source)
{
	if (!source->head_length)
		return "the file is empty";
	if (is_binary(source))
		return "this is binary, or UTF-16 text that must first be saved as UTF-8";
	return "this holds no output of lspci, nvidia-smi, nvidia-bug-report.sh, NCCL or a CUDA test, and no saved report";
}

static void skip(struct inputs *inputs, const char *name, const char *why)
{
	if (inputs->skipped_count < NAMED_MAX)
		inputs->skipped[inputs->skipped_count] =
			pool_printf(&inputs->pool, "%s: %s", name, why);
	inputs->skipped_count++;
}

static int visit(void *data, struct source *source, bool is_member)
{
	_cleanup_(pool_release) struct pool pool = {};
	struct inputs *inputs = data;
	int status = 0;

	/* A job's directory may hold checkpoints and core dumps, far larger than the limit. */
	if (!is_member || !is_binary(source) || reading_whole(&inputs->reading, source->name))
		status = reading_file(&inputs->reading, source);
	if (status < 0)
		return status;
	/* The files of a sosreport were picked by their names, and many have nothing to say. */
	if (!status && sosreport_of(&pool, source->name))
		return 0;
	if (!status)
		skip(inputs, source->name, guess_trouble(source));
	inputs->file_count++;
	return 0;
}

static int read_once(struct inputs *inputs, struct error *error)
{
	struct file_walk walk = {
		.budget.error = error, .pool = &inputs->pool, .visit = visit, .data = inputs
	};

	inputs->skipped_count = inputs->reading.line_count = inputs->reading.weight = 0;
	for_each(input, inputs->input, inputs->request->count) {
		int status;

		inputs->file_count = 0;
		status = walk_input(&walk, input);
		if (status < 0)
			return status;
		if (!inputs->file_count)
			skip(inputs, input_name(input),
			     "there is no file in it that shows a GPU or the PCI tree");
	}
	return 0;
}

static int read_all(struct inputs *inputs, const struct reader_row *readers, struct error *error)
{
	int status;

	inputs->reading = (struct reading){ readers, &inputs->hosts, error };
	status = read_once(inputs, error);
	if (status == -ERESTART) {
		hosts_start_over(&inputs->hosts);
		status = read_once(inputs, error);
	}
	if (status == 0)
		status = hosts_settle(&inputs->hosts, inputs->request->hosts, error);
	if (status > 0)
		status = read_once(inputs, error);
	if (status < 0)
		return status;
	for_each(machine, inputs->hosts.machines, inputs->hosts.machine_count) {
		if ((*machine)->status < 0) {
			*error = (*machine)->error;
			return (*machine)->status;
		}
	}
	return 0;
}

static size_t count_understood(const struct hosts *hosts)
{
	size_t count = 0;

	for_each(machine, hosts->machines, hosts->machine_count)
		count += (*machine)->understood;
	return count;
}

static int refuse_all(struct inputs *inputs, struct error *error)
{
	if (!inputs->skipped_count)
		return error_set(
			error, EINVAL,
			"--host: nothing that these hosts wrote is understood; " RUN_INSTEAD);
	if (inputs->skipped_count == 1)
		return error_set(error, EINVAL, "%s; " RUN_INSTEAD, inputs->skipped[0]);
	return error_set(error, EINVAL,
			 "%s, and no other of the %zu files is understood; " RUN_INSTEAD,
			 inputs->skipped[0], inputs->skipped_count);
}

/* A host whose command failed must not pass for a good one. A lone label may be no host at all. */
static void skip_silent_hosts(struct inputs *inputs)
{
	struct hosts *hosts = &inputs->hosts;
	const char *heard = NULL;

	for_each(party, hosts->parties, hosts->party_count)
		if ((*party)->spoke && (*party)->kind == LABEL_HOST)
			heard = (*party)->name;
	for_each(each, hosts->parties, heard ? hosts->party_count : 0) {
		const struct party *party = *each;

		if (party->owner == party && !party->spoke && !party->inner && !party->outer &&
		    party->kind == LABEL_HOST && prefix_are_siblings(party->name, heard))
			skip(inputs, party->name, "nothing that this host wrote is understood");
	}
}

static void tell_skipped(struct inputs *inputs)
{
	const struct import_request *request = inputs->request;

	skip_silent_hosts(inputs);
	for (size_t i = 0; i < inputs->skipped_count && i < NAMED_MAX; i++)
		request->skipped(inputs->skipped[i]);
	if (inputs->skipped_count > NAMED_MAX)
		request->skipped(
			pool_printf(&inputs->pool, "%zu more", inputs->skipped_count - NAMED_MAX));
}

static int finish(struct machine *machine)
{
	int status = machine->file_stream ? stream_end(machine->file_stream) : 0;

	return status < 0 ? status : import_finish(&machine->import, machine->files);
}

/* One snapshot is whole at a time, however many hosts there are. */
static int hand_over(struct inputs *inputs, struct error *error)
{
	const struct import_request *request = inputs->request;
	size_t count = count_understood(&inputs->hosts), taken = 0;

	if (!count)
		return refuse_all(inputs, error);
	if (request->skipped)
		tell_skipped(inputs);
	for_each(each, inputs->hosts.machines, inputs->hosts.machine_count) {
		struct machine *machine = *each;
		const char *name;
		int status;

		if (!machine->understood)
			continue;
		name = count > 1 ? hosts_name(&inputs->hosts, machine->owner) : NULL;
		status = finish(machine);
		if (status == 0) {
			request->take(request->data, &machine->snap, name);
			taken++;
		} else if (status == -ENODATA && name) {
			*error = machine->error;
			if (request->skipped)
				request->skipped(pool_printf(
					&inputs->pool, "%s: no GPU or failure is shown", name));
		} else {
			*error = machine->error;
			return status;
		}
		snapshot_release(&machine->snap);
	}
	return taken ? 0 : -ENODATA;
}

static void name_inputs(struct inputs *inputs)
{
	inputs->input = pool_alloc(&inputs->pool, inputs->request->count, sizeof(*inputs->input));
	for (size_t i = 0; i < inputs->request->count; i++)
		inputs->input[i].path = inputs->request->paths[i];
}

int import_files(const struct import_request *request, struct error *error)
{
	_cleanup_(inputs_release) struct inputs inputs = { request };
	int status;

	name_inputs(&inputs);
	status = read_all(&inputs, import_readers, error);
	return status < 0 ? status : hand_over(&inputs, error);
}

static void take_last(void *data, struct snapshot *snap, const char *host)
{
	struct snapshot *last = data;

	snapshot_release(last);
	*last = *snap;
	*snap = (struct snapshot){};
}

int import_memory(struct snapshot *snap, const struct reader_row *readers, const char *name,
		  const void *bytes, size_t size, struct error *error)
{
	const struct import_request request = { &name, 1, .take = take_last, .data = snap };
	_cleanup_(inputs_release) struct inputs inputs = { &request };
	int status;

	name_inputs(&inputs);
	*inputs.input = (struct input){ name, { malloc(size + 1), size, true }, true, -1 };
	if (!inputs.input->spool.data)
		return error_set(error, ENOMEM, "%s: %s", name, strerror(ENOMEM));
	memcpy(inputs.input->spool.data, bytes, size);
	status = read_all(&inputs, readers, error);
	return status < 0 ? status : hand_over(&inputs, error);
}

int import_report(struct snapshot *snap, const char *path, struct error *error)
{
	const struct reader_row readers[] = { *readers_find("saved"), {} };
	const struct import_request request = { &path, 1, .take = take_last, .data = snap };
	_cleanup_(inputs_release) struct inputs inputs = { &request };
	struct saved *found = NULL;
	int status;

	name_inputs(&inputs);
	status = read_all(&inputs, readers, error);
	if (status < 0)
		return status;
	for_each(machine, inputs.hosts.machines, inputs.hosts.machine_count) {
		for_each(report, (*machine)->import.reports, (*machine)->import.report_count) {
			if (found)
				return error_set(
					error, EINVAL,
					PLACE
					": a second report begins here; give each its own file",
					PLACE_OF((*report)->place));
			found = *report;
		}
	}
	if (!found)
		return error_set(
			error, EINVAL,
			"%s: this is not a saved report; make one with: gpupeer-diagnose --save FILE",
			input_name(inputs.input));
	/* What that report was once held against has no bearing on this comparison. */
	snapshot_drop_baseline(&found->snap);
	return hand_over(&inputs, error);
}
