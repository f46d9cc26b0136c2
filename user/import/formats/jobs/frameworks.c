// SPDX-License-Identifier: MIT
/* PyTorch's and vLLM's collect_env, and the errors with which they give up on P2P or on NCCL. */
#include <sys/param.h>

#include "decode/platform.h"
#include "import/formats/jobs/failure.h"
#include "import/join/roster.h"

/* A job makes about as many collectives while it starts, before any has much data. */
#define FIRST_COLLECTIVES 100

struct environment {
	struct roster *roster;
	bool is_open;	  /* its first line has come */
	bool several;	  /* the list begins under its heading, as one of a single line does not */
	bool lists_gpus;  /* the last line was the heading of the GPUs, or one of them */
	bool quotes_nccl; /* the last line was "Last error:" */
};

/* vLLM pads its labels, so that a space comes before the colon. */
static const char *value_of(const char *text, const char *label)
{
	const char *rest = scan_text(scan_text(text, label), ":");

	if (!rest)
		rest = scan_text(scan_text(text, label), " :");
	return rest ? rest + (*rest == ' ') : NULL;
}

static void keep(struct import *import, const char **fact, const char *text, size_t length)
{
	if (!*fact && length)
		*fact = text_keep(&import->snap->pool, text, MIN(length, 64));
}

/* "GPU 0: NVIDIA L40S", as nvidia-smi -L lists them, less the UUID. */
static int read_gpu(struct import *import, struct environment *env, const struct line *line,
		    const char *text)
{
	uint32_t number = 0;
	const char *name = scan_text(scan_uint(scan_text(text, "GPU "), &number), ": "), *uuid;

	env->lists_gpus = name || !*text || scan_text(text, "MIG ");
	env->several &= !scan_text(text, "MIG ");
	if (!name)
		return 0;
	uuid = line->cut ? name : strstr(name, " (UUID");
	if (!number)
		env->roster = NULL;
	return taken(roster_identify(
		import, roster_incidental(import, &env->roster, NUMBERING_SMI, line->place), number,
		name, uuid ? (size_t)(uuid - name) : strlen(name), NULL, line->place));
}

static bool read_fact(struct import *import, const char *text)
{
	struct system *system = &import->snap->system;
	const char *value, *end;

	if ((value = value_of(text, "Nvidia driver version"))) {
		keep(import, &system->driver_version, value, strspn(value, "0123456789."));
	} else if ((value = scan_text(value_of(text, "Python platform"), "Linux-"))) {
		end = strstr(value, "-x86_64-with-");
		if (end || (end = strstr(value, "-aarch64-with-")))
			keep(import, &system->kernel, value, end - value);
	} else if ((value = value_of(text, "Vendor ID"))) {
		if (!system->cpu)
			system->cpu = platform_cpu_named(value);
	} else if (value_of(text, "Hypervisor vendor")) {
		system->guest = TRI_YES;
	} else if ((value = scan_text(text, "NCCL_P2P_DISABLE="))) {
		keep(import, &system->nccl_p2p_disable, value,
		     at_line_end(scan_word(value)) ? strlen(value) : 0);
	} else if ((value = scan_text(text, "NCCL_P2P_LEVEL="))) {
		keep(import, &system->nccl_p2p_level, value,
		     at_line_end(scan_word(value)) ? strlen(value) : 0);
	} else {
		return false;
	}
	return true;
}

/* "Watchdog caught collective operation timeout: WorkNCCL(SeqNum=1, OpType=ALLREDUCE, …" */
static int read_timeout(struct import *import, const char *text, struct place place)
{
	struct incident incident = {
		"PyTorch", OUTCOME_HUNG,
		"its watchdog timed a collective out; a rank that never joined it looks the same"
	};
	uint32_t number = 0;

	if (scan_uint(scan_until(text, "SeqNum="), &number) && number > FIRST_COLLECTIVES) {
		incident.kind = INCIDENT_LATE_HANG;
		incident.detail =
			"its watchdog timed a collective out, after earlier ones had passed";
	}
	return taken(import_incident(import, incident, place));
}

/* Most CUDA errors in a framework are of the model's own kernels. These are of peers. */
static bool concerns_peers(const char *text)
{
	return text && (strstr(text, "peer ") || strstr(text, "uncorrectable NVLink") ||
			strstr(text, "mapping of buffer object failed") ||
			strstr(text, "system not yet initialized"));
}

static int read_error(struct import *import, const struct line *line)
{
	static const struct {
		const char *words;
		struct incident incident;
	} known[] = {
		/* clang-format off */
		{ "Error: NCCL error", { "PyTorch or vLLM", OUTCOME_FAILED, "a call of NCCL failed", INCIDENT_UNEXPLAINED } },
		{ "Error: NCCL Error ", { "PyTorch", OUTCOME_FAILED, "a call of NCCL failed", INCIDENT_UNEXPLAINED } },
		{ "GPU P2P capability or P2P test failed",
		  { "vLLM", OUTCOME_FAILED, "it turned its own all-reduce off", INCIDENT_P2P_CHECK } },
		{ "Error happened when batch testing peer-to-peer access",
		  { "vLLM", OUTCOME_FAILED, "its P2P test crashed" } },
		/* clang-format on */
	};
	const char *text = line->text, *rest;

	if ((rest = scan_until(text, "Watchdog caught collective operation timeout")))
		return read_timeout(import, rest, line->place);
	for_each(each, known, ARRAY_SIZE(known))
		if (scan_until(text, each->words))
			return taken(import_incident(import, each->incident, line->place));
	if (concerns_peers(scan_until(text, "Failed: Cuda error ")))
		return failure_of_cuda(import, "vLLM or SGLang", text, line->place);
	/* A CUDA sample's own error begins its line. */
	if ((concerns_peers(scan_until(text, "CUDA error: ")) &&
	     !(import->cuda && scan_text(text, "CUDA error"))) ||
	    concerns_peers(scan_until(text, "Error 802: ")))
		return failure_of_cuda(import, "PyTorch", text, line->place);
	return 0;
}

static int frameworks_line(struct import *import, void *state, const struct line *line)
{
	struct environment *env = state;
	const char *gpus = value_of(line->text, "GPU models and configuration");
	bool quotes_nccl = env->quotes_nccl;
	int status = 0;

	env->quotes_nccl = line->length < 64 && scan_until(line->text, "Last error:");
	/* What follows may be prose on a variable that was only tried. */
	if (scan_text(line->text, "```") || scan_text(line->text, "</details>"))
		env->is_open = false;
	env->is_open |= gpus || value_of(line->text, "PyTorch version") ||
			scan_text(line->text, "Collecting environment information");
	env->several |= gpus && !*gpus;
	if (gpus && *gpus && !scan_text(gpus, "GPU ") && !scan_text(gpus, "Could not"))
		gpus = pool_printf(&import->pool, "GPU 0: %.128s", gpus);
	if (gpus || env->lists_gpus)
		status = read_gpu(import, env, line, gpus ? gpus : line->text);
	if (!status && quotes_nccl)
		status = failure_of_nccl(import, line->text, line->place);
	if (!status && env->is_open && (!line->cut || scan_text(line->text, "NCCL_")) &&
	    read_fact(import, line->text))
		status = taken(import_claim(import, line->place));
	return status ? status : read_error(import, line);
}

static int frameworks_end(struct import *import, void *state)
{
	const struct environment *env = state;

	import->several_announced |= env->several && env->roster;
	return 0;
}

const struct reader frameworks_reader = { sizeof(struct environment), frameworks_line,
					  frameworks_end };
