// SPDX-License-Identifier: MIT
#include "base/text.h"
#include "model/job.h"

WORDS(incident_words, [INCIDENT_TEST] = "test", [INCIDENT_UNEXPLAINED] = "unexplained",
      [INCIDENT_STOPPED] = "stopped", [INCIDENT_ELSEWHERE] = "elsewhere",
      [INCIDENT_LATE_HANG] = "late-hang", [INCIDENT_PEER_REFUSED] = "peer-refused",
      [INCIDENT_NO_CONNECTION] = "no-connection", [INCIDENT_P2P_CHECK] = "p2p-check",
      [INCIDENT_GDR_OFF] = "gdr-off", [INCIDENT_GDS_OFF] = "gds-off", [INCIDENT_FABRIC] = "fabric",
      [INCIDENT_RDMA_FLUSHED] = "rdma-flushed", [INCIDENT_RDMA_RETRIES] = "rdma-retries",
      [INCIDENT_RDMA_PINNING] = "rdma-pinning", [INCIDENT_RDMA_REGISTER] = "rdma-register",
      [INCIDENT_RDMA_PROTECTION] = "rdma-protection");

#define RECORD struct incident
const struct field incident_fields[] = {
	FIELD("tool", TEXT, tool),
	FIELD("kind", ENUM, kind, .words = &incident_words),
	FIELD("outcome", ENUM, outcome, .words = &outcome_words),
	FIELD("detail", TEXT, detail),
	{},
};

static unsigned int gravity_of(const struct incident *incident)
{
	return incident->tool ? 1 + incident->outcome + incident->kind : 0;
}

void job_add_incident(struct job *job, struct pool *pool, struct incident incident)
{
	struct incident *least = job->incidents;

	for_each(known, job->incidents, INCIDENT_MAX) {
		if (streq(known->tool, incident.tool) && text_same(known->detail, incident.detail))
			return;
		if (gravity_of(known) < gravity_of(least))
			least = known;
	}
	if (gravity_of(least) >= gravity_of(&incident))
		return;
	*least = incident;
	least->tool = text_keep(pool, incident.tool, TEXT_MAX);
	least->detail = text_keep(pool, incident.detail, TEXT_MAX);
}

const struct incident *job_incident(const struct job *job, enum incident_kind kind)
{
	for_each(incident, job->incidents, INCIDENT_MAX)
		if (incident->tool && incident->kind == kind)
			return incident;
	return NULL;
}

bool job_went_well(const struct job *job)
{
	return !job_gravity(job);
}

bool job_has_cause(const struct job *job)
{
	for_each(incident, job->incidents, INCIDENT_MAX)
		if (incident->kind == INCIDENT_ELSEWHERE ||
		    (outcome_is_failure(incident->outcome) &&
		     incident->kind != INCIDENT_UNEXPLAINED && incident->kind != INCIDENT_GDS_OFF))
			return true;
	return false;
}

unsigned int job_gravity(const struct job *job)
{
	unsigned int most = 0;

	for_each(incident, job->incidents, INCIDENT_MAX)
		if (incident->kind != INCIDENT_GDR_OFF && gravity_of(incident) > most)
			most = gravity_of(incident);
	return most;
}
