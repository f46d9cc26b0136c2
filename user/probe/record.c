// SPDX-License-Identifier: MIT
#include <math.h>

#include "base/text.h"
#include "probe/record.h"

static const char *flow_name(struct pool *pool, const struct flow *flow)
{
	return pool_printf(pool, "%s %s %s by %s", flow->from->name,
			   flow->op == OP_WRITE ? "writing to" : "reading from", flow->to->name,
			   flow->engine == ENGINE_CE ? "copy engine" : "kernel");
}

const char *step_name(struct pool *pool, const struct step *step)
{
	const struct flow *flow = step->flows;
	const char *staged = step->method.mode == MODE_STAGED ? " with peer access off" : "";

	if (step->pattern)
		return pool_printf(pool, "%zu flows at once (%s)", step->flow_count, step->pattern);
	if (step->flow_count > 1)
		return pool_printf(pool, "%s and %s copying both ways%s", flow->from->name,
				   flow->to->name, staged);
	return pool_printf(pool, "%s%s", flow_name(pool, flow), staged);
}

static const char *keep(struct pool *pool, const char *format, va_list args) _printf_(2, 0);
static const char *keep(struct pool *pool, const char *format, va_list args)
{
	return text_keep(pool, pool_vprintf(pool, format, args), TEXT_MAX);
}

void record_outcome(struct snapshot *snap, const struct flow *flow, enum outcome outcome,
		    const char *format, ...)
{
	struct test *test = test_of(flow->from, flow->to);
	va_list args;

	if (outcome_is_failure(test->outcome))
		return;
	va_start(args, format);
	test->outcome = outcome;
	test->detail = keep(&snap->pool, format, args);
	va_end(args);
}

void record_left_out(struct snapshot *snap, const char *format, ...)
{
	const char *before = snap->session.left_out, *clause;
	va_list args;

	va_start(args, format);
	clause = keep(&snap->pool, format, args);
	va_end(args);
	if (!before)
		snap->session.left_out = clause;
	else if (!strstr(before, clause) && strlen(before) + strlen(clause) + 2 <= TEXT_MAX)
		snap->session.left_out = pool_printf(&snap->pool, "%s; %s", before, clause);
}

void record_missed(struct snapshot *snap, const char *what, const char *reason)
{
	snap->session.missed_step = true;
	record_left_out(snap, "%s could not run: %s", what, reason);
}

static const char *symptom(const struct transfer *transfer)
{
	uint32_t bad = transfer->words - transfer->tally.good;

	if (transfer->tally.stale == bad)
		return "never arrived";
	return transfer->tally.zero == bad ? "arrived as zeros" : "were wrong";
}

static void record_loss(struct snapshot *snap, const struct step *step, const struct flow *flow,
			const struct transfer *transfer)
{
	const size_t word = sizeof(uint64_t);
	const char *name = step_name(&snap->pool, step);

	if (step->flow_count > 1)
		name = pool_printf(&snap->pool, "%s, among %s", flow_name(&snap->pool, flow), name);
	record_outcome(snap, flow, OUTCOME_LOST, "%s: %zu of %zu bytes %s, from offset %zu", name,
		       (transfer->words - transfer->tally.good) * word, transfer->words * word,
		       symptom(transfer), transfer->tally.first_bad * word);
}

/* More digits would be noise. */
static double thousandths(double value)
{
	return round(1e3 * value) / 1e3;
}

bool record_transfers(struct snapshot *snap, const struct step *step,
		      const struct transfer *transfers, uint32_t group)
{
	const char *pattern = text_keep(&snap->pool, step->pattern, TEXT_MAX);
	bool intact = true;

	for (size_t i = 0; i < step->flow_count; i++) {
		const struct transfer *transfer = &transfers[i];

		if (transfer->intact == TRI_NO) {
			record_loss(snap, step, &step->flows[i], transfer);
			intact = false;
		} else if (transfer->gbps <= 0) {
			continue;
		}
		*snapshot_add_measurement(snap) = (struct measurement){
			.flow = step->flows[i],
			.mode = step->method.mode,
			.group = group,
			.pattern = pattern,
			.gbps = thousandths(transfer->gbps),
			.latency_us = thousandths(transfer->latency_us),
			.intact = transfer->intact,
		};
	}
	return intact;
}
