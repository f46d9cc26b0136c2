// SPDX-License-Identifier: MIT
/*
 * Linked into gpupeer-wrong-key: asked for a simulated GPU's memory, it registers a page of the
 * host in its place. So the real libibverbs and the real adapter meet an address that is not in
 * its region.
 */
#include "probe/worker/rdma/libibverbs.h"

bool __real_libibverbs_load(void);
bool __wrap_libibverbs_load(void);

static __typeof__(libibverbs.ibv_reg_mr) real_reg_mr;

static struct ib_mr *reg_mr(struct ib_pd *pd, void *address, size_t length, int access)
{
	static char page[4096];

	return real_reg_mr(pd, address, length, access) ?:
							  real_reg_mr(pd, page, sizeof(page), access);
}

bool __wrap_libibverbs_load(void)
{
	if (!__real_libibverbs_load())
		return false;
	real_reg_mr = libibverbs.ibv_reg_mr;
	libibverbs.ibv_reg_mr = reg_mr;
	return true;
}
