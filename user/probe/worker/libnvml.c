// SPDX-License-Identifier: MIT
#include <dlfcn.h>

#include "probe/worker/libnvml.h"
#include "probe/worker/library.h"

struct libnvml libnvml;

void libnvml_load(void)
{
	void *library = library_open("libnvidia-ml.so.1");

	if (!library)
		return;
#define FIND(name, ...) libnvml.name = dlsym(library, #name);
	LIBNVML_CALLS(FIND)
	if (NVML(nvmlInit_v2) != NV_OK)
		libnvml = (struct libnvml){};
}
