// SPDX-License-Identifier: MIT
/* The line with which a CUDA sample or nvbandwidth gives up. Only its error's name is kept. */
#include "decode/cuda_error.h"
#include "import/join/roster.h"

/* Whether @text begins with a place in the source, "FILE:LINE", which prose would lack. */
static bool is_source_line(const char *text)
{
	uint32_t number;

	return text && scan_uint(scan_text(text + strcspn(text, ": "), ":"), &number);
}

/* The program that prints an error in the form of @text, or NULL. */
static const char *find_program(const char *text)
{
	if (scan_until(text, "[CUDA_ERROR_") || scan_until(text, "[cudaError"))
		return strstr(text, " in expression ") || *text == '[' ? "nvbandwidth" : NULL;
	if (!is_source_line(scan_until(text, "Cuda failure ")) &&
	    !is_source_line(scan_until(text, "CUDA error at ")))
		return NULL;
	if (strstr(text, "p2pBandwidthLatencyTest"))
		return "p2pBandwidthLatencyTest";
	return strstr(text, "simpleP2P") ? "simpleP2P" : "a CUDA sample";
}

static struct test failure_in(struct pool *pool, const char *text)
{
	const struct cuda_error *error = cuda_error_in(text);
	struct test failure = { OUTCOME_FAILED, "it stopped with a CUDA error" };

	if (error)
		failure = (struct test){ error->outcome,
					 pool_printf(pool, "it stopped with %s", error->name) };
	if (failure.outcome == OUTCOME_FAILED && strstr(text, "EnablePeerAccess"))
		failure.outcome = OUTCOME_MAP_FAILED;
	return failure;
}

static int failure_line(struct import *import, void *state, const struct line *line)
{
	const struct run *run = import->cuda ? &import->cuda->run : NULL;
	const char *program = find_program(line->text);
	_cleanup_(pool_release) struct pool pool = {};

	/* In the middle of a test, the error is that program's, whatever its files are called. */
	if (run && run->step != STEP_NONE && run->step != STEP_FAILED &&
	    (program || scan_text(line->text, "CUDA error") ||
	     scan_text(line->text, "Cuda failure")))
		program = run->program;
	if (!program)
		return 0;
	return taken(run_fail(import, program, failure_in(&pool, line->text), line->place));
}

const struct reader cuda_failure_reader = { .line = failure_line };
