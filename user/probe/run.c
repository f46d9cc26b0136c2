// SPDX-License-Identifier: MIT
/* Takes the worker through a plan, and decides what may still run after each failure. */
#include "base/text.h"
#include "probe/loopback.h"
#include "probe/probe.h"
#include "probe/progress.h"
#include "probe/record.h"
#include "probe/soak.h"
#include "probe/supervisor.h"
#include "probe/worker/libcuda.h"

/* For each GPU. A soak's chunks must be large for their checks to cost little. */
#define GPU_BYTES (128 * MIB)
#define HOST_BYTES (32 * MIB)
#define SOAK_GPU_BYTES (1024 * MIB)
#define SOAK_HOST_BYTES (128 * MIB)

struct run {
	struct probe *probe;
	struct snapshot *snap;
	struct pool scratch;
	uint32_t groups;
	struct soak_log soak;
	const char *ended; /* why nothing more is run */
	struct gpu_state {
		const char *given_up; /* why nothing more is run on this GPU */
		bool planned;
		pid_t opened_by;
		struct counters counters; /* before the first transfer */
	} gpus[GPU_MAX];		  /* by slot */
};

static struct gpu_entry *entry_of(const struct run *run, const struct gpu *gpu)
{
	return &run->probe->mailbox->gpus[gpu->slot];
}

static void give_up(struct run *run, const struct gpu *gpu, const char *reason)
{
	if (gpu && !run->gpus[gpu->slot].given_up) {
		run->gpus[gpu->slot].given_up =
			pool_printf(&run->scratch, "%s %s", name_of_gpu(gpu), reason);
		entry_of(run, gpu)->uuid[0] = '\0'; /* the next worker hides it from CUDA */
	}
}

/* A driver that will not start again is no fault of the GPUs that were still to be tested. */
static enum reply order(struct run *run, enum order kind)
{
	enum reply reply =
		run->probe->worker ? REPLY_DONE : supervisor_order(run->probe, ORDER_RESUME);

	if (reply == REPLY_DONE)
		reply = supervisor_order(run->probe, kind);
	else
		run->ended = pool_printf(&run->scratch, "the driver could not be started again: %s",
					 run->probe->trouble);
	if (run->snap->session.interrupted)
		run->ended = "the run was interrupted";
	return reply;
}

/* Marks @only, or if that is NULL every GPU that is still to be tested. */
static bool want(struct run *run, const struct gpu *only)
{
	bool any = false;

	for_each(gpu, run->snap->gpus, run->snap->gpu_count) {
		const struct gpu_state *state = &run->gpus[(*gpu)->slot];
		bool wanted = only ? *gpu == only : state->planned && !state->given_up;

		entry_of(run, *gpu)->wanted = wanted;
		any |= wanted;
	}
	return any;
}

static enum reply open_gpus(struct run *run, const struct gpu *only)
{
	enum reply reply;

	want(run, only);
	reply = order(run, ORDER_OPEN);
	for_each(gpu, run->snap->gpus, run->snap->gpu_count) {
		const struct gpu_entry *entry = entry_of(run, *gpu);

		if (reply != REPLY_DONE || !entry->wanted)
			continue;
		run->gpus[(*gpu)->slot].opened_by = run->probe->worker;
		(*gpu)->open_error = entry->open_error.code;
		if (entry->open_error.code)
			give_up(run, *gpu,
				pool_printf(&run->scratch, "%s: %s",
					    entry->open_error.code == CU_OUT_OF_MEMORY ?
						    "has too little free memory" :
						    "could not be opened",
					    entry->open_error.text));
	}
	return reply;
}

/* A new worker opens GPUs one at a time, so that one that hangs takes no other with it. */
static void reopen(struct run *run, struct gpu *gpu)
{
	enum reply reply;

	if (!gpu || run->ended || run->gpus[gpu->slot].given_up ||
	    (run->probe->worker && run->gpus[gpu->slot].opened_by == run->probe->worker))
		return;
	reply = open_gpus(run, gpu);
	if (reply == REPLY_DONE || run->ended)
		return;
	if (gpu->host_test.outcome == OUTCOME_UNTESTED)
		record_outcome(run->snap, &(struct flow){ &gpu->endpoint, &endpoint_host },
			       reply == REPLY_HUNG ? OUTCOME_HUNG : OUTCOME_FAILED,
			       "opening %s: %s", name_of_gpu(gpu), run->probe->trouble);
	give_up(run, gpu,
		pool_printf(&run->scratch, "could not be opened: %s", run->probe->trouble));
}

/* Whether @flow may run now. If not, and its test has no outcome, the reason is stored. */
static bool admit(struct run *run, const struct flow *flow)
{
	const struct test *test = test_of(flow->from, flow->to);
	const char *reason = run->ended;

	if (outcome_is_failure(test->outcome) || test->outcome == OUTCOME_NO_SLOT)
		return false;
	if (!reason)
		reason = run->gpus[flow->from->gpu->slot].given_up;
	if (!reason && flow->to->gpu)
		reason = run->gpus[flow->to->gpu->slot].given_up;
	if (reason && test->outcome == OUTCOME_UNTESTED && !test->detail)
		record_outcome(run->snap, flow, OUTCOME_UNTESTED, "%s", reason);
	return !reason;
}

static bool lacks_kernels(const struct run *run, const struct step *step, const struct flow *flow)
{
	bool sender = entry_of(run, flow->from->gpu)->kernel_error.code;
	bool receiver = flow->to->gpu && entry_of(run, flow->to->gpu)->kernel_error.code;

	if (step->method.mode == MODE_SOAK || step->method.mode == MODE_FLAG)
		return sender || receiver;
	return flow->engine == ENGINE_SM && sender;
}

/* No job can use VMM handles where the driver has none, so that test is not due. */
static bool lacks_handles(const struct run *run, const struct step *step, const struct flow *flow)
{
	if (step->method.handle != HANDLE_VMM || (entry_of(run, flow->from->gpu)->exports_vmm &&
						  entry_of(run, flow->to->gpu)->exports_vmm))
		return false;
	record_left_out(run->snap,
			"VMM handles are not tested, because the driver has none for these GPUs");
	return true;
}

/* What is left of a planned step, with its GPUs open; no flows if it has lost its point. */
static struct step prepare(struct run *run, const struct step *planned)
{
	struct step step = *planned;
	pid_t worker;

	do { /* a GPU that fails to open costs the worker, and so the GPUs opened before it */
		worker = run->probe->worker;
		for_each(flow, planned->flows, planned->flow_count)
			if (admit(run, flow)) {
				reopen(run, flow->from->gpu);
				reopen(run, flow->to->gpu);
			}
	} while (worker != run->probe->worker);

	step.flows = pool_alloc(&run->scratch, planned->flow_count, sizeof(*step.flows));
	step.flow_count = 0;
	for_each(flow, planned->flows, planned->flow_count)
		if (admit(run, flow) && !lacks_kernels(run, planned, flow) &&
		    !lacks_handles(run, planned, flow))
			step.flows[step.flow_count++] = *flow;
	if (planned->flow_count > 1 && step.flow_count < 2 && step.method.mode != MODE_SOAK)
		step.flow_count = 0;
	return step;
}

static void post(struct mailbox *mailbox, const struct step *step)
{
	mailbox->method = step->method;
	mailbox->transfer_count = 0;
	for_each(flow, step->flows, step->flow_count)
		mailbox->transfers[mailbox->transfer_count++] = (struct transfer){
			.from = (int)flow->from->gpu->slot,
			.to = flow->to->gpu ? (int)flow->to->gpu->slot : HOST_SLOT,
			.op = flow->op,
			.engine = flow->engine,
		};
}

/* A flow that drained is not to blame for a hang, as long as another did not. */
static bool is_excused(const struct mailbox *mailbox, size_t index)
{
	for_each(transfer, mailbox->transfers, mailbox->transfer_count)
		if (!transfer->drained)
			return mailbox->transfers[index].drained;
	return false;
}

static void note_trouble(struct run *run, const struct step *step, enum reply reply)
{
	const char *name = step_name(&run->scratch, step);
	const struct flow *first = step->flows;
	enum outcome outcome = reply == REPLY_HUNG ? OUTCOME_HUNG : OUTCOME_FAILED;

	/* The plan has the copy engine go first, so its copies have arrived by now. */
	if (reply == REPLY_FAILED && run->probe->mailbox->error.code == CU_ILLEGAL_ADDRESS &&
	    first->to->gpu && first->engine == ENGINE_SM && step->method.mode == MODE_ALONE &&
	    step->method.window_ms <= 0)
		outcome = OUTCOME_STAGED;
	for_each(flow, step->flows, step->flow_count) {
		const char *reason = pool_printf(&run->scratch, "was given up after a %s: %s",
						 reply == REPLY_HUNG ? "hang" : "crash", name);

		if (reply == REPLY_HUNG && is_excused(run->probe->mailbox, flow - first))
			continue;
		record_outcome(run->snap, flow, outcome, "%s: %s", name, run->probe->trouble);
		if (reply != REPLY_FAILED) {
			give_up(run, flow->from->gpu, reason);
			give_up(run, flow->to->gpu, reason);
		}
	}
}

/* Returns true if a flow lost data, in which case the others deserve a run without it. */
static bool attempt(struct run *run, const struct step *step)
{
	struct mailbox *mailbox = run->probe->mailbox;
	enum mode mode = step->method.mode;
	uint32_t group = 0;
	enum reply reply;

	post(mailbox, step);
	reply = order(run, ORDER_STEP);
	if (reply != REPLY_DONE) {
		if (reply != REPLY_INTERRUPTED)
			note_trouble(run, step, reply);
		return false;
	}
	if (record_setup_failure(run->snap, step, mailbox->transfers))
		return false;
	if (mode == MODE_SOAK)
		soak_add_slice(&run->soak, step, mailbox);
	else if (step->flow_count > 1 && mode != MODE_IPC)
		group = ++run->groups;
	/* The other flows of a soak have not been stopped. */
	return !record_transfers(run->snap, step, mailbox->transfers, group) && mode != MODE_SOAK;
}

static void conclude(struct run *run, const struct step *step, const struct flow *flow)
{
	if (lacks_kernels(run, step, flow))
		record_outcome(run->snap, flow, OUTCOME_COPIES_ONLY, "%s cannot run kernels: %s",
			       flow->from->name, entry_of(run, flow->from->gpu)->kernel_error.text);
	else
		test_of(flow->from, flow->to)->outcome = OUTCOME_PASSED;
}

static void run_step(struct run *run, const struct step *planned)
{
	struct step step;

	do
		step = prepare(run, planned);
	while (step.flow_count && attempt(run, &step));

	for_each(flow, planned->flows, planned->flow_count) {
		/* Every check reports over the host's link, so none can be trusted after this. */
		if (outcome_is_failure(flow->from->gpu->host_test.outcome))
			give_up(run, flow->from->gpu, "failed its test with the host");
		if (!admit(run, flow))
			continue;
		if (planned->concludes)
			conclude(run, planned, flow);
		else if (planned->pattern && lacks_kernels(run, planned, flow))
			record_missed(run->snap, planned->pattern, "its kernels did not load");
	}
}

static void run_loopback(struct run *run, const struct loopback_step *step)
{
	struct gpu *gpu = step->gpu->gpu;
	const char *reason;
	enum reply reply;

	if (step->obstacle)
		return;
	reopen(run, gpu);
	reason = run->ended ? run->ended : run->gpus[gpu->slot].given_up;
	if (!reason && loopback_adapter_hung(run->snap, step))
		reason = "its adapter has hung with another GPU";
	if (reason) {
		loopback_record_untested(run->snap, step, reason);
		return;
	}
	progress_show("RDMA between %s and %s", step->gpu->name, step->adapter->name);
	loopback_post(run->probe->mailbox, step);
	reply = order(run, ORDER_LOOPBACK);
	if (reply == REPLY_INTERRUPTED)
		loopback_record_untested(run->snap, step, run->ended);
	else if (loopback_record(run->snap, step, run->probe, reply))
		give_up(run, gpu, "was given up after a hang or crash in RDMA");
}

/* The link is at speed when it runs as fast as the driver and the port above both allow. */
static void include_gpu(struct run *run, const struct gpu *gpu)
{
	struct gpu_entry *entry = entry_of(run, gpu);
	const struct function *port = gpu->fn ? gpu->fn->parent : NULL;
	uint8_t limit = port && run->snap->system.guest != TRI_YES ? port->best_link.generation : 0;

	run->gpus[gpu->slot].planned = true;
	run->gpus[gpu->slot].counters = entry->counters;
	entry->facts.numa_node = gpu->fn ? gpu->fn->numa_node : gpu->numa_node;
	entry->awake_generation = gpu->best_link.generation;
	if (!entry->awake_generation)
		entry->awake_generation = UINT8_MAX;
	if (limit && limit < entry->awake_generation)
		entry->awake_generation = limit;
}

/* A GPU needs a queue for each flow that it drives, and one more. */
static void include_step(struct run *run, const struct step *step)
{
	unsigned int flows[GPU_MAX] = {};

	for_each(flow, step->flows, step->flow_count) {
		include_gpu(run, flow->from->gpu);
		if (flow->to->gpu)
			include_gpu(run, flow->to->gpu);
		if (++flows[flow->from->gpu->slot] == run->probe->mailbox->queues) {
			run->probe->mailbox->queues *= 2;
			supervisor_dismiss(run->probe);
		}
	}
}

/* It ends early once an interval passes in which no flow could run. */
static void run_soak(struct run *run, const struct step *parts, size_t count)
{
	const struct soak *soak = &run->snap->session.soak;
	struct soak_log *log = &run->soak;

	if (!run->ended && want(run, NULL))
		order(run, ORDER_COUNTERS);
	*log = soak_begin(run->snap, &run->scratch, run->probe->mailbox, count);
	while (log->interval < log->interval_count && log->interval == soak_interval_count(soak)) {
		for (size_t slice = 0; slice < log->cycles * count && !run->ended; slice++) {
			struct step step = parts[slice % count];

			step.method.window_ms = log->slice_ms;
			run_step(run, &step);
		}
		soak_next_interval(log);
	}
	soak_end(log);
}

static uint32_t growth(struct opt before, struct opt after)
{
	return before.known && after.value > before.value ? after.value - before.value : 0;
}

static void store_links(struct run *run)
{
	if (!run->ended && want(run, NULL))
		order(run, ORDER_COUNTERS);
	for_each(each, run->snap->gpus, run->snap->gpu_count) {
		struct gpu *gpu = *each;
		const struct counters *before = &run->gpus[gpu->slot].counters;
		const struct counters *after = &entry_of(run, gpu)->counters;

		gpu->loaded_link = entry_of(run, gpu)->facts.loaded_link;
		gpu->replays_in_test = growth(before->replays, after->replays);
		gpu->nvlink_replays = growth(before->nvlink_replays, after->nvlink_replays);
		gpu->nvlink_recoveries =
			growth(before->nvlink_recoveries, after->nvlink_recoveries);
	}
}

void probe_store_omissions(struct snapshot *snap, const struct plan *plan)
{
	for_each(omission, plan->omissions, plan->omission_count)
		*test_of(omission->from, omission->to) = (struct test){
			.detail = text_keep(&snap->pool, omission->reason, TEXT_MAX),
			.unasked = omission->unasked,
		};
	for_each(step, plan->loopbacks, plan->loopback_count)
		loopback_record_untested(snap, step, step->obstacle);
	if (plan->left_out)
		record_left_out(snap, "%s", plan->left_out);
}

void probe_run(struct probe *probe, struct snapshot *snap, const struct plan *plan)
{
	struct run run = { .probe = probe, .snap = snap };
	size_t test_count = plan->step_count - plan->soak_count;

	probe->mailbox->gpu_bytes = plan->soak_count ? SOAK_GPU_BYTES : GPU_BYTES;
	probe->mailbox->host_bytes = plan->soak_count ? SOAK_HOST_BYTES : HOST_BYTES;
	for_each(step, plan->steps, plan->step_count)
		include_step(&run, step);
	for_each(step, plan->loopbacks, plan->loopback_count)
		if (!step->obstacle)
			include_gpu(&run, step->gpu->gpu);
	progress_show("Opening the GPUs");
	open_gpus(&run, NULL);
	for (size_t i = 0; i < test_count; i++) {
		if (!run.ended)
			progress_show("Test %zu of %zu: %s", i + 1, test_count,
				      step_name(&run.scratch, &plan->steps[i]));
		run_step(&run, &plan->steps[i]);
	}
	for_each(step, plan->loopbacks, plan->loopback_count)
		run_loopback(&run, step);
	if (plan->soak_count)
		run_soak(&run, plan->steps + test_count, plan->soak_count);
	store_links(&run);
	if (run.ended)
		record_missed(snap, "the remaining steps", run.ended);
	progress_clear();
	pool_release(&run.scratch);
}
