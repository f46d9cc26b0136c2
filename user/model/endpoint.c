// SPDX-License-Identifier: MIT
#include "model/endpoint.h"

const struct endpoint endpoint_host = { ENDPOINT_HOST, .id = "host", .name = "the host" };

WORDS(endpoint_kind_words, [ENDPOINT_GPU] = "GPU", [ENDPOINT_ADAPTER] = "adapter",
      [ENDPOINT_HOST] = "host");

enum endpoint_kind device_kind_of(const struct function *fn)
{
	return function_is_adapter(fn) ? ENDPOINT_ADAPTER : ENDPOINT_KINDS;
}
