// SPDX-License-Identifier: MIT
#include <dlfcn.h>
#include <glob.h>
#include <limits.h>
#include <stdio.h>

#include "probe/worker/library.h"

/*
 * NVIDIA's GPU Operator installs the driver in a container, and mounts that container's root here.
 * Its folders hold another glibc too, so they cannot go on the loader's path.
 */
#define OPERATOR_FOLDERS "/run/nvidia/driver/usr/{lib64,lib/*-linux-gnu}"

/* CUDA opens its compilers by name alone, which finds them there only if they are loaded. */
#define COMPILERS "libnvidia-{gpucomp.so.*,nvvm*.so.4,ptxjitcompiler.so.1}"

/* Loads every match but those for another architecture, and returns the last. */
static void *open_from_operator(const char *names)
{
	char pattern[PATH_MAX];
	void *last = NULL;
	glob_t found = {};

	snprintf(pattern, sizeof(pattern), OPERATOR_FOLDERS "/%s", names);
	glob(pattern, GLOB_BRACE, NULL, &found);
	for (size_t i = 0; i < found.gl_pathc; i++) {
		void *library = dlopen(found.gl_pathv[i], RTLD_LAZY);

		if (library)
			last = library;
	}
	globfree(&found);
	return last;
}

void *library_open(const char *name)
{
	void *library = dlopen(name, RTLD_LAZY);

	if (library)
		return library;
	library = open_from_operator(name);
	if (library)
		open_from_operator(COMPILERS);
	return library;
}
