// SPDX-License-Identifier: MIT
#include "decode/cuda_error.h"

/* clang-format off */
static const struct cuda_error errors[] = {
	{ 2, OUTCOME_UNTESTED, "CUDA_ERROR_OUT_OF_MEMORY", "cudaErrorMemoryAllocation",
	  "out of memory" },
	{ 35, OUTCOME_UNTESTED, "cudaErrorInsufficientDriver", "cudaErrorInsufficientDriver",
	  "driver version is insufficient" },
	{ 46, OUTCOME_UNTESTED, "CUDA_ERROR_DEVICE_UNAVAILABLE", "cudaErrorDevicesUnavailable",
	  "busy or unavailable" },
	{ 98, OUTCOME_UNTESTED, "cudaErrorInvalidDeviceFunction", "cudaErrorInvalidDeviceFunction",
	  "invalid device function" },
	{ 100, OUTCOME_UNTESTED, "CUDA_ERROR_NO_DEVICE", "cudaErrorNoDevice",
	  "no CUDA-capable device" },
	{ 101, OUTCOME_UNTESTED, "CUDA_ERROR_INVALID_DEVICE", "cudaErrorInvalidDevice",
	  "invalid device ordinal" },
	{ 205, OUTCOME_MAP_FAILED, "CUDA_ERROR_MAP_FAILED", "cudaErrorMapBufferObjectFailed",
	  "mapping of buffer object failed" },
	{ 209, OUTCOME_UNTESTED, "CUDA_ERROR_NO_BINARY_FOR_GPU", "cudaErrorNoKernelImageForDevice",
	  "no kernel image" },
	{ 214, OUTCOME_FAILED, "CUDA_ERROR_ECC_UNCORRECTABLE", "cudaErrorECCUncorrectable",
	  "uncorrectable ECC" },
	{ 217, OUTCOME_MAP_FAILED, "CUDA_ERROR_PEER_ACCESS_UNSUPPORTED",
	  "cudaErrorPeerAccessUnsupported", "peer access is not supported" },
	{ 220, OUTCOME_FAILED, "CUDA_ERROR_NVLINK_UNCORRECTABLE", "cudaErrorNvlinkUncorrectable",
	  "uncorrectable NVLink" },
	{ 222, OUTCOME_UNTESTED, "CUDA_ERROR_UNSUPPORTED_PTX_VERSION",
	  "cudaErrorUnsupportedPtxVersion", "unsupported toolchain" },
	{ 700, OUTCOME_FAILED, "CUDA_ERROR_ILLEGAL_ADDRESS", "cudaErrorIllegalAddress",
	  "illegal memory access" },
	{ 702, OUTCOME_HUNG, "CUDA_ERROR_LAUNCH_TIMEOUT", "cudaErrorLaunchTimeout",
	  "launch timed out" },
	{ 711, OUTCOME_NO_SLOT, "CUDA_ERROR_TOO_MANY_PEERS", "cudaErrorTooManyPeers",
	  "peer mapping resources exhausted" },
	{ 719, OUTCOME_FAILED, "CUDA_ERROR_LAUNCH_FAILED", "cudaErrorLaunchFailure",
	  "unspecified launch failure" },
	{ 802, OUTCOME_FAILED, "CUDA_ERROR_SYSTEM_NOT_READY", "cudaErrorSystemNotReady",
	  "system not yet initialized" },
	{ 999, OUTCOME_FAILED, "CUDA_ERROR_UNKNOWN", "cudaErrorUnknown", "unknown error" },
};
/* clang-format on */

const struct cuda_error *cuda_error_in(const char *text)
{
	for_each(error, errors, ARRAY_SIZE(errors))
		if (strstr(text, error->name) || strstr(text, error->runtime_name) ||
		    strstr(text, error->words))
			return error;
	return NULL;
}
