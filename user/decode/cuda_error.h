/* SPDX-License-Identifier: MIT */
/* CUDA's errors, however a program prints them. */
#pragma once

#include "model/gpu.h"

/* From cuda.h. */
#define CUDA_ERROR_OUT_OF_MEMORY 2
#define CUDA_ERROR_STUB_LIBRARY 34
#define CUDA_ERROR_DEVICE_UNAVAILABLE 46
#define CUDA_ERROR_NO_DEVICE 100
#define CUDA_ERROR_PEER_ACCESS_UNSUPPORTED 217
#define CUDA_ERROR_SYSTEM_NOT_READY 802
#define CUDA_ERROR_SYSTEM_DRIVER_MISMATCH 803
#define CUDA_ERROR_COMPAT_NOT_SUPPORTED 804

struct cuda_error {
	uint32_t code;
	enum outcome outcome; /* of a test that it ends; untested if it is no fault of the path */
	const char *name;     /* the driver's */
	const char *runtime_name; /* the runtime library's */
	const char *words;	  /* what tells its message from the others */
};

/* The error whose name or message @text holds, or NULL. */
const struct cuda_error *cuda_error_in(const char *text);

/* Whether a GPU that would not open with @code is merely in use. */
static inline bool cuda_error_is_occupied(uint32_t code)
{
	return code == CUDA_ERROR_OUT_OF_MEMORY || code == CUDA_ERROR_DEVICE_UNAVAILABLE;
}
