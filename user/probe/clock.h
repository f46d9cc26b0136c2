/* SPDX-License-Identifier: MIT */
/* The host's clock, for deadlines. Transfers are timed by the GPU's. */
#pragma once

#include <sys/param.h>
#include <time.h>

static inline double clock_seconds(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}
