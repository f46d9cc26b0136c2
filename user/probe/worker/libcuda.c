// SPDX-License-Identifier: MIT
#include <dlfcn.h>
#include <stdio.h>

#include "probe/worker/libcuda.h"
#include "probe/worker/library.h"

struct libcuda libcuda;
_Thread_local struct cu_error cu_last_error;

void cu_fail(cu_result code, const char *format, ...)
{
	va_list args;

	if (cu_last_error.code)
		return;
	cu_last_error.code = code;
	va_start(args, format);
	vsnprintf(cu_last_error.text, sizeof(cu_last_error.text), format, args);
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

struct cu_error cu_recover(void)
{
	struct cu_error failure = cu_last_error;

	cu_last_error = (struct cu_error){};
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
	void *library = library_open("libcuda.so.1");

	if (!library) {
		const char *why = dlerror(), *name = strstr(why, "libcuda.so.1");

		/* Less the folder, which may name its user. */
		cu_fail(CU_UNKNOWN, "%s", name ? name : why);
		return false;
	}
#define FIND(name, ...) libcuda.name = find(library, #name);
	LIBCUDA_CALLS(FIND)
#define TRY(name, ...) libcuda.name = dlsym(library, #name);
	LIBCUDA_NEWER_CALLS(TRY)
	return !cu_last_error.code;
}
