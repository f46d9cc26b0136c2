// SPDX-License-Identifier: MIT
#include <dlfcn.h>

#include "probe/worker/rdma/libibverbs.h"

struct libibverbs libibverbs;

bool libibverbs_load(void)
{
	void *library = dlopen("libibverbs.so.1", RTLD_LAZY);
	bool whole = true;

	if (!library)
		return false;
#define FIND(type, name, ...) libibverbs.name = dlsym(library, #name);
#define NEED(type, name, ...) whole &= libibverbs.name != NULL;
	LIBIBVERBS_CALLS(FIND)
	LIBIBVERBS_NEWER_CALLS(FIND)
	LIBIBVERBS_CALLS(NEED)
	return whole;
}
