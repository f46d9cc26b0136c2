// SPDX-License-Identifier: MIT
/* perftest's ib_write_bw and its kin. Only a run on GPU memory says anything of P2P. */
#include <stdlib.h>
#include <sys/param.h>

#include "import/formats/jobs/failure.h"
#include "import/join/roster.h"

#define TOOL "perftest"

struct perftest {
	struct roster *roster;
	struct opt gpu;	    /* whose memory this run uses */
	struct place start; /* of the choice of that GPU; line 0 once the run has a result */
	bool both_ways;	    /* its figures are sums */
	char adapter[32];
	double unit; /* of its table, in GB/s; 0 outside one */
};

/* "CUDA device 0: PCIe address is 17:00", which leaves out the domain. */
static int read_device(struct import *import, struct perftest *run, const struct line *line,
		       uint32_t number, const char *text)
{
	uint32_t bus = 0, device = 0;
	bool placed =
		scan_hex(scan_text(scan_hex(text, 2, 2, &bus), ":"), 2, 2, &device) && bus > 1;

	if (!number)
		run->roster = NULL;
	return taken(roster_identify(
		import, roster_incidental(import, &run->roster, NUMBERING_CUDA, line->place),
		number, NULL, 0, placed ? &(struct address){ 0, bus, device & 0x1f } : NULL,
		line->place));
}

/* "#bytes #iterations BW peak[MB/sec] BW average[MB/sec] …". Its MB is 2^20 bytes. */
static double unit_of(const char *heading)
{
	if (strstr(heading, "average[Gb/sec]"))
		return 1.0 / 8;
	return strstr(heading, "average[M") ? (1 << 20) / 1e9 : 0;
}

static int read_row(struct import *import, struct perftest *run, const struct line *line)
{
	const char *average = scan_word(scan_word(scan_word(line->text)));
	struct job *job = &import->snap->system.job;
	double gbps = average && (!line->cut || strchr(average, ' ')) ?
			      strtod(average, NULL) * run->unit :
			      0;

	if (!(gbps > 0 && gbps < 1e4))
		return 0;
	run->start.line = 0;
	if (run->both_ways)
		gbps /= 2;
	if (!run->gpu.known)
		job->rdma_host_gbps = MAX(job->rdma_host_gbps, gbps);
	if (run->gpu.known && gbps > job->rdma_gbps) {
		job->rdma_gbps = gbps;
		job->rdma_gpu = run->gpu;
		if (*run->adapter && !streq(job->rdma_adapter, run->adapter))
			job->rdma_adapter =
				text_keep(&import->snap->pool, run->adapter, sizeof(run->adapter));
	}
	return taken(import_claim(import, line->place));
}

/* "Failed status 4: wr_id …", and later "Failed status-local protection error (4): wr_id …" */
static const char *scan_completion(const char *text, uint32_t *status)
{
	const char *rest = scan_uint(scan_text(text, "Failed status "), status);

	if (!rest)
		rest = scan_text(
			scan_uint(scan_until(scan_text(text, "Failed status-"), "("), status), ")");
	return scan_text(rest, ": wr_id");
}

static int read_failure(struct import *import, struct perftest *run, const struct line *line)
{
	struct incident incident = { TOOL, OUTCOME_FAILED, "its buffer could not be registered",
				     INCIDENT_RDMA_REGISTER };
	const char *text = line->text;
	uint32_t status = 0;

	if (scan_text(text, "Unable to init the socket connection") ||
	    scan_text(text, "Unable to perform rdma_"))
		incident = (struct incident){ TOOL, OUTCOME_UNTESTED,
					      "it could not connect to the other side",
					      INCIDENT_NO_CONNECTION };
	else if (streq(text, "Couldn't allocate MR with error=12"))
		incident = (struct incident){ TOOL, OUTCOME_FAILED,
					      "registering its buffer failed with ENOMEM",
					      INCIDENT_RDMA_PINNING };
	else if (streq(text, "DMA-BUF is not supported on this GPU") ||
		 streq(text, "OFED stack does not support DMA-BUF"))
		incident.detail = "dma-buf is not available";
	else if (!scan_text(text, "Couldn't allocate MR") && !scan_completion(text, &status))
		return 0;
	run->start.line = 0;
	if (status)
		return failure_of_rdma(import, TOOL, status, line->place);
	return taken(import_incident(import, incident, line->place));
}

static int perftest_end(struct import *import, void *state)
{
	const struct perftest *run = state;

	if (!run->start.line)
		return 0;
	return import_incident(
		import,
		(struct incident){ TOOL, OUTCOME_UNTESTED, "its output stops before a bandwidth" },
		run->start);
}

/* "[pid = 4869, dev = 0] device name = [Tesla K80]". Old versions list no other GPU. */
static int read_choice(struct import *import, struct perftest *run, const struct line *line,
		       const char *text)
{
	uint32_t number = 0;
	const char *name =
		scan_text(scan_uint(scan_until(text, ", dev = "), &number), "] device name = [");

	if (!name || !strchr(name, ']'))
		return 0;
	run->gpu = opt_of(number);
	run->start = line->place;
	if (!run->roster || number >= run->roster->count || run->roster->members[number].name)
		return taken(import_claim(import, line->place));
	return taken(roster_identify(import, run->roster, number, name, strcspn(name, "]"), NULL,
				     line->place));
}

static int perftest_line(struct import *import, void *state, const struct line *line)
{
	const char *text = line->text, *rest;
	struct perftest *run = state;
	uint32_t number = 0;

	if ((rest = scan_text(scan_uint(scan_text(text, "CUDA device "), &number),
			      ": PCIe address is ")))
		return read_device(import, run, line, number, rest);
	if (scan_uint(scan_text(text, "Picking device No. "), &number)) {
		run->gpu = opt_of(number);
		run->start = line->place;
		return TAKEN;
	}
	if ((rest = scan_text(text, "[pid = ")))
		return read_choice(import, run, line, rest);
	if (line->length < 64 && scan_until(text, "BW Test")) {
		run->both_ways = strstr(text, "Bidirectional");
		return 0;
	}
	if ((rest = scan_until(scan_text(text, "Dual-port : "), "Device : "))) {
		memccpy(run->adapter, rest, '\0', sizeof(run->adapter) - 1);
		return TAKEN;
	}
	if (scan_text(text, "#bytes #iterations ")) {
		run->unit = unit_of(text);
		return TAKEN;
	}
	if (run->unit && at_word_end(scan_uint(text, &number)))
		return read_row(import, run, line);
	/* The next run may be on host memory. */
	if (run->unit && scan_text(text, "-----"))
		*run = (struct perftest){};
	return read_failure(import, run, line);
}

const struct reader perftest_reader = { sizeof(struct perftest), perftest_line, perftest_end };
