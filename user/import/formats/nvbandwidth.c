// SPDX-License-Identifier: MIT
/*
 * nvbandwidth. Its output does not show whether --skipVerification was given, and it checks a write
 * by reading it back over the link under test, so its figures never count as checked.
 */
#include <errno.h>

#include "import/formats/matrix.h"
#include "import/join/roster.h"

#define PROGRAM "nvbandwidth"
#define NOT_MEASURED (-1)

struct nvbandwidth {
	bool tries_all_pairs; /* before version 0.9, N/A can only mean that access was refused */
	bool lists_devices;   /* between the banner and the first test */
	char test[128];	      /* the name of the one that is running */
	bool in_table;
	uint32_t table_count;
	struct matrix matrix;
};

static bool test_is(const struct nvbandwidth *state, const char *word)
{
	return scan_until(state->test, word);
}

static bool is_between_gpus(const struct nvbandwidth *state)
{
	return scan_text(state->test, "device_to_device_");
}

/* "0: NVIDIA H100 PCIe (00000000:c2:00)"; versions before 0.6 give no address. */
static int read_device(struct import *import, const struct line *line, const char *text)
{
	uint32_t number = 0, domain = 0, bus = 0, device = 0;
	const char *name = scan_text(scan_uint(text, &number), ": "), *bracket, *at;

	if (!name || line->cut)
		return 0;
	bracket = strrchr(name, '(');
	at = scan_text(scan_hex(scan_text(bracket, "("), 8, 8, &domain), ":");
	at = scan_hex(scan_text(scan_hex(at, 2, 2, &bus), ":"), 2, 2, &device);
	if (!at || device > 0x1f || bracket == name)
		return taken(roster_identify(import, import->cuda, number, name, strlen(name), NULL,
					     line->place));
	return taken(roster_identify(import, import->cuda, number, name, bracket - 1 - name,
				     &(struct address){ domain, bus, device }, line->place));
}

static const char *scan_cell(const char *text, double *value)
{
	*value = NOT_MEASURED;
	return scan_text(text, "N/A") ?: scan_figure(text, value);
}

/* Of a two-way test's tables, the first is the row's own flow; the others repeat or sum it. */
static int read_title(struct import *import, struct nvbandwidth *state, const struct line *line)
{
	const char *text = line->text;

	if (!*state->test)
		return import_refuse(import, line->place,
				     "the \"Running\" line that says what this table measures is "
				     "missing; give the whole output of " PROGRAM);
	state->matrix = (struct matrix){ PROGRAM, scan_cell };
	state->table_count++;
	state->in_table = !strstr(text, "2 bandwidth") && !strstr(text, "Total") &&
			  (is_between_gpus(state) || scan_text(state->test, "host_to_device_") ||
			   scan_text(state->test, "device_to_host_") ||
			   scan_text(state->test, "host_device_latency"));
	return TAKEN;
}

/* Between GPUs the row acts on the column. With the host, the column is the GPU. */
static int add_cell(struct import *import, const struct nvbandwidth *state, const struct line *line,
		    uint32_t row, uint32_t column, double value)
{
	struct roster *roster = roster_cuda(import, line->place, false);
	bool writes = test_is(state, "_write_") || scan_text(state->test, "device_to_host_");
	struct measurement figure = {
		.flow = { .op = writes ? OP_WRITE : OP_READ,
			  .engine = test_is(state, "_sm") ? ENGINE_SM : ENGINE_CE },
		.tool = PROGRAM,
	};
	int status;

	if (test_is(state, "latency"))
		figure.latency_us = value / 1000;
	else
		figure.gbps = value;
	if (test_is(state, "bidirectional")) {
		figure.mode = MODE_BOTH_WAYS;
		figure.group = matrix_group(state->table_count, row, column);
	}
	if (!is_between_gpus(state))
		return roster_figure(import, roster, column, HOST, &figure, line->place);
	/* It measures a pair only once peer access is enabled. */
	status = roster_answer(import, roster, row, column, (struct peer){ .access = TRI_YES },
			       line->place);
	return status ?: roster_figure(import, roster, row, column, &figure, line->place);
}

static int add_gap(struct import *import, const struct nvbandwidth *state, const struct line *line,
		   uint32_t row, uint32_t column)
{
	struct peer peer = { .access = state->tries_all_pairs ? TRI_NO : TRI_UNKNOWN };

	if (!is_between_gpus(state))
		return 0;
	return roster_answer(import, roster_cuda(import, line->place, false), row, column, peer,
			     line->place);
}

static int read_table(struct import *import, struct nvbandwidth *state, const struct line *line)
{
	struct matrix *matrix = &state->matrix;
	int status = matrix_read_row(import, matrix, line);

	for (size_t i = 0; status > 0 && i < matrix->cell_count; i++) {
		if (matrix->cell[i] == NOT_MEASURED)
			status = taken(add_gap(import, state, line, matrix->row, i));
		else
			status = taken(
				add_cell(import, state, line, matrix->row, i, matrix->cell[i]));
	}
	if (status)
		return status;
	state->in_table =
		!matrix->columns && at_line_end(matrix_columns(line->text, "", &matrix->columns));
	return 0;
}

/* It stops at the first wrong word, and does not say which pair it was testing. */
static int read_failure(struct import *import, const struct nvbandwidth *state,
			const struct line *line)
{
	struct test test = { OUTCOME_LOST, PROGRAM " found wrong data after a copy" };
	struct roster *roster = import->cuda;

	if (!roster || roster->count != 2 || !is_between_gpus(state))
		return import_refuse(import, line->place,
				     PROGRAM " found wrong data, but does not say between which "
					     "devices; run gpupeer-diagnose on that machine");
	return taken(roster_test(import, roster, 0, 1, test, line->place));
}

static int nvbandwidth_line(struct import *import, void *data, const struct line *line)
{
	struct nvbandwidth *state = data;
	const char *text = line->text, *rest = scan_text(text, PROGRAM " Version: ");
	uint32_t minor = 0;

	if (rest) {
		state->tries_all_pairs = scan_uint(scan_text(rest, "v0."), &minor) && minor < 9;
		*state->test = '\0';
		state->in_table = false;
		state->lists_devices = true;
		return roster_cuda(import, line->place, true) ? TAKEN : -E2BIG;
	}
	if (state->lists_devices && (rest = scan_text(text, "Device ")))
		return read_device(import, line, rest);
	if ((rest = scan_text(text, "Running ")) && !strchr(rest, ' ') && strchr(rest, '_')) {
		memccpy(state->test, rest, '\0', sizeof(state->test) - 1);
		state->in_table = state->lists_devices = false;
		return TAKEN;
	}
	if (scan_text(text, "Invalid value when checking the pattern"))
		return read_failure(import, state, line);
	if (scan_until(text, "GPU(column)"))
		return read_title(import, state, line);
	return state->in_table ? read_table(import, state, line) : 0;
}

const struct reader nvbandwidth_reader = { sizeof(struct nvbandwidth), nvbandwidth_line };
