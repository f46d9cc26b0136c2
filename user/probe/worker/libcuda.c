// SPDX-License-Identifier: MIT
#include <dlfcn.h>
#include <stdio.h>

#include "probe/worker/libcuda.h"

struct libcuda libcuda;
_Thread_local struct failure cu_failure;

void cu_fail(cu_result code, const char *format, ...)
{
	va_list args;

	if (cu_failure.code)
		return;
	cu_failure.code = code;
	va_start(args, format);
	vsnprintf(cu_failure.text, sizeof(cu_failure.text), format, args);
	va_end(args);
}

bool cu_check(const char *call, cu_result result)
{
	const char *name = NULL;

	if (!result)
		return true;
	libcuda.cuGetErrorName(result, &name);
	cu_fail(result, "%s returned %s (%u)", call, name ?: "an error", result);
	return false;
}

struct failure cu_recover(void)
{
	struct failure failure = cu_failure;

	cu_failure = (struct failure){};
	return failure;
}

static void *find(void *library, const char *name)
{
	void *symbol = dlsym(library, name);

	if (!symbol)
		cu_fail(CU_UNKNOWN, "libcuda.so.1 has no %s", name);
	return symbol;
}

bool libcuda_load(void)
{
	void *library = dlopen("libcuda.so.1", RTLD_LAZY);

	if (!library) {
		const char *why = dlerror();

		/* Less the folder, which may name its user. */
		cu_fail(CU_UNKNOWN, "%s", strstr(why, "libcuda.so.1") ?: why);
		return false;
	}
#define FIND(name, ...) libcuda.name = find(library, #name);
	LIBCUDA_CALLS(FIND)
	return !cu_failure.code;
}
