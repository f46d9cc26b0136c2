// SPDX-License-Identifier: MIT
/* RDMA adapters, and whether they can reach a GPU's memory. */
#include "diagnose/checks.h"
#include "diagnose/checks/devices/nearest.h"

void check_adapters(struct diagnosis *diag)
{
	enum tri peermem = diag->snap->system.peermem;
	struct finding *finding;

	if (!diag->nearest[ENDPOINT_ADAPTER].count)
		return;
	finding = finding_add(diag, FINDING_RDMA_ADAPTERS, "there are RDMA adapters, and %s.",
			      peermem == TRI_UNKNOWN ?
				      "nothing shows whether nvidia-peermem is loaded" :
			      peermem == TRI_YES ? "nvidia-peermem is loaded" :
						   "nvidia-peermem is not loaded");
	finding_nearest(diag, finding, ENDPOINT_ADAPTER);
	if (peermem == TRI_NO)
		finding->action =
			"GPUDirect RDMA needs that module, unless it goes through dma-buf.";
}
