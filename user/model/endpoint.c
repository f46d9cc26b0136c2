// SPDX-License-Identifier: MIT
#include "model/endpoint.h"

const struct endpoint endpoint_host = { ENDPOINT_HOST, .id = "host", .name = "the host" };

WORDS(endpoint_kind_words, [ENDPOINT_GPU] = "GPU", [ENDPOINT_ADAPTER] = "adapter",
      [ENDPOINT_DRIVE] = "drive", [ENDPOINT_HOST] = "host");

enum endpoint_kind device_kind_of(const struct function *fn)
{
	if (function_is_adapter(fn))
		return ENDPOINT_ADAPTER;
	return function_is_drive(fn) ? ENDPOINT_DRIVE : ENDPOINT_KINDS;
}

const char *endpoint_label(const struct endpoint *endpoint)
{
	if (endpoint->gpu)
		return endpoint->name;
	return endpoint->fn && endpoint->fn->kernel_name ? endpoint->fn->kernel_name : endpoint->id;
}
