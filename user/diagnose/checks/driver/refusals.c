// SPDX-License-Identifier: MIT
/* Pairs that the driver does not join. */
#include "diagnose/checks.h"
#include "route/refusal.h"

/* Lists each model, and names as the devices all but the commonest. */
static void show_models(struct diagnosis *diag, struct finding *finding)
{
	struct strings involved = finding->devices, models = {}, commonest = {};
	struct pool *pool = &diag->pool;
	size_t second = 0;

	for_each(id, involved.item, involved.count)
		strings_add(pool, &models,
			    gpu_name(snapshot_find_gpu(diag->snap, *id)) ?: "unnamed");
	for_each(model, models.item, models.count) {
		struct strings names = {}, ids = {};

		for_each(gpu, diag->snap->gpus, diag->snap->gpu_count) {
			if (!streq(gpu_name(*gpu) ?: "unnamed", *model))
				continue;
			strings_add(pool, &names, name_of_gpu(*gpu));
			strings_add(pool, &ids, (*gpu)->id);
		}
		finding_evidence(diag, finding, "%s: %s", *model, name_list(pool, &names));
		if (ids.count >= commonest.count) {
			second = commonest.count;
			commonest = ids;
		}
	}
	finding->devices = (struct strings){};
	for_each(id, involved.item, involved.count)
		if (models.count == 1 || second == commonest.count || !strings_has(&commonest, *id))
			finding_device(diag, finding, *id);
}

static void show_mig_gpus(struct diagnosis *diag, struct finding *finding)
{
	finding->devices = (struct strings){};
	for_each(gpu, diag->snap->gpus, diag->snap->gpu_count)
		if ((*gpu)->mig == TRI_YES)
			finding_gpu(diag, finding, *gpu);
}

static bool model_is_unknown(const struct diagnosis *diag, const struct finding *finding)
{
	for_each(id, finding->devices.item, finding->devices.count)
		if (!gpu_name(snapshot_find_gpu(diag->snap, *id)))
			return true;
	return false;
}

static void show_suspects(struct diagnosis *diag, struct finding *finding)
{
	bool unnamed = model_is_unknown(diag, finding);
	const char *suspects[] = {
		unnamed ? "GeForce cards, unlike GPUs or MIG, which the input does not rule out" :
			  NULL,
		diag->snap->system.guest == TRI_UNKNOWN ? "a virtual machine with no clique ID" :
							  NULL,
		"a GPU model or a chipset that the GPU's firmware does not allow",
		"the driver's version",
	};
	unsigned int rank = 0;

	for_each(suspect, suspects, ARRAY_SIZE(suspects))
		if (*suspect)
			finding_evidence(diag, finding, "suspect %u: %s", ++rank, *suspect);
	if (unnamed) {
		finding->action =
			"Add a bug report to the input: it shows the models and their modes.";
		finding->command = "sudo nvidia-bug-report.sh";
	}
}

/*
 * The fabric, links that are down, confidential computing, the registry and a guest have checks of
 * their own, since they matter unrefused too.
 */
static const struct cause {
	enum refusal refusal;
	const char *code;
	enum severity severity; /* a refusal that can be fixed, or is unexplained, is a problem */
	enum certainty certainty;
	const char *because, *meaning, *action;
	void (*show)(struct diagnosis *diag, struct finding *finding);
} causes[] = {
	{ REFUSAL_MIG, .code = "mig", SEVERITY_WARNING, CERTAINTY_SEEN, "MIG mode is on",
	  .action = "For P2P, turn MIG off with nvidia-smi -mig 0.", show_mig_gpus },
	{ REFUSAL_UNLIKE, .code = "unlike-gpus", SEVERITY_WARNING, CERTAINTY_SEEN,
	  "the GPUs are unlike", .action = "Give each job GPUs of one model.", show_models },
	{ REFUSAL_GEFORCE, .code = "geforce", SEVERITY_WARNING, CERTAINTY_LIKELY,
	  "these GeForce cards have no P2P over PCIe",
	  "Copies go through the host instead. No setting changes that.",
	  "For P2P use an NVLink bridge, where the cards take one, or professional cards." },
	{ REFUSAL_SOCKETS, .code = "cross-socket", SEVERITY_WARNING, CERTAINTY_LIKELY,
	  "the GPUs hang on CPU sockets that it does not join",
	  .action = "Keep each job's GPUs on one socket." },
	{ REFUSAL_ROOTS, .code = "root-complex", SEVERITY_WARNING, CERTAINTY_LIKELY,
	  "the GPUs hang on root complexes that it does not join",
	  .action = "Keep each job's GPUs on one root complex." },
	{ REFUSAL_GPU, .code = "driver-refuses", SEVERITY_WARNING, CERTAINTY_SEEN,
	  "the GPU does not support P2P",
	  "Some models lack it, and so do SR-IOV virtual functions.",
	  "Check the model's data sheet; no setting changes this." },
	{ REFUSAL_UNEXPLAINED, .code = "driver-refuses", SEVERITY_PROBLEM, CERTAINTY_POSSIBLE,
	  "the reason does not show",
	  "The GPU's closed firmware has the last word, and ACS is not among the driver's rules.",
	  "Try a current driver and system firmware; then ask NVIDIA, with a bug report.",
	  show_suspects },
};

static void show_statuses(struct diagnosis *diag, struct finding *finding, struct pair_set set)
{
	static const char *const meanings[] = {
		[P2P_CNS] = "chipset not supported",  [P2P_GNS] = "GPU not supported",
		[P2P_TNS] = "topology not supported", [P2P_DR] = "disabled by a registry key",
		[P2P_NS] = "not supported",
	};

	for (enum p2p_status status = P2P_CNS; status <= P2P_NS; status++)
		for_each(pair, set.item, set.count)
			if (pair_has_status(*pair, status)) {
				finding_evidence(diag, finding, "the driver's status is %s, %s",
						 word_of(&p2p_status_words, status),
						 meanings[status]);
				break;
			}
}

static void report(struct diagnosis *diag, const struct cause *cause, struct pair_set set)
{
	struct finding *finding;
	bool answered = true;

	for_each(pair, set.item, set.count)
		answered &= (*pair)->access == TRI_NO;
	finding = finding_add(diag, cause->code, cause->severity,
			      answered ? cause->certainty : CERTAINTY_LIKELY,
			      "the driver %s %s: %s.", answered ? "refuses" : "is likely to refuse",
			      pairs_phrase(diag, set), cause->because);
	for_each(pair, set.item, set.count)
		finding_gpu(diag, finding, (*pair)->from->gpu);
	show_statuses(diag, finding, set);
	finding->meaning = cause->meaning;
	finding->action = cause->action;
	if (cause->show)
		cause->show(diag, finding);
	finding_touch(diag, finding, set);
}

void check_refusals(struct diagnosis *diag)
{
	for_each(cause, causes, ARRAY_SIZE(causes)) {
		struct pair_set set = pairs_refused_for(diag, cause->refusal);

		if (set.count)
			report(diag, cause, set);
	}
}

static bool has_too_many_peers(const struct diagnosis *diag, const struct gpu *gpu)
{
	size_t others = diag->snap->gpu_count - 1, peers = 0, linked = 0;

	for_each(pair, diag->pairs[ENDPOINT_GPU].item + gpu->index * others, others) {
		if (pair->test.outcome == OUTCOME_NO_SLOT)
			return true;
		peers += pair->refusal == REFUSAL_NONE && !pair->hidden;
		linked += pair->nvlink;
	}
	/* Only NVSwitch gives a GPU more than eight peers on NVLink, and it needs no slots. */
	return peers > PEER_SLOTS && linked <= PEER_SLOTS && gpu->nvswitch != TRI_YES;
}

void check_peer_limit(struct diagnosis *diag)
{
	struct finding *finding =
		finding_of_gpus(diag, "peer-limit", SEVERITY_WARNING, has_too_many_peers,
				"more than eight peers compete for the slots of");

	if (!finding)
		return;
	finding->meaning = "Each pair works alone, but a GPU can map only eight peers at a time, "
			   "across all processes. The ninth fails with \"too many peers\".";
	finding->action =
		"Give a job at most nine GPUs, or have it enable only the pairs that it uses.";
}
