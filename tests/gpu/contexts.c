// SPDX-License-Identifier: MIT
/* Usage: open-contexts N. The least that a program on N twins can do: start CUDA, and open them. */
#include <dlfcn.h>
#include <err.h>
#include <pthread.h>
#include <stdlib.h>

#include "probe/worker/libcuda.h"

static cu_result (*create_context)(cu_context *context, unsigned int flags, int device);

static void *open_one(void *unused)
{
	cu_context context;

	if (create_context(&context, 0, 0))
		errx(1, "cannot create a context");
	return unused;
}

int main(int argc, char **argv)
{
	long count = argc == 2 ? strtol(argv[1], NULL, 10) : 0;
	pthread_t threads[GPU_MAX];

	if (count < 1 || count > GPU_MAX)
		errx(2, "usage: open-contexts N");
	if (!libcuda_load() || !CU(cuInit, 0))
		errx(1, "%s", cu_last_error.text);
	create_context = dlsym(dlopen("libcuda.so.1", RTLD_LAZY), "cuCtxCreate_v2");
	for_each(thread, threads, count)
		if (pthread_create(thread, NULL, open_one, NULL))
			errx(1, "cannot start a thread");
	for_each(thread, threads, count)
		pthread_join(*thread, NULL);
	return 0;
}
