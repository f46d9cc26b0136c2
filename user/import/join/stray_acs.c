// SPDX-License-Identifier: MIT
#include "import/join/stray_acs.h"

#define NAMED_MAX 8

static bool redirects(const struct function *fn)
{
	return fn->acs.presence == PRESENT && fn->acs.control & (ACS_RR | ACS_CR);
}

int stray_acs_sum(struct import *import)
{
	struct snapshot *snap = import->snap;
	struct system *system = &snap->system;
	bool is_excerpt = !system->stray_acs; /* as of `lspci -vvv -d 10b5:` */
	const char *named = NULL;
	size_t count = 0;

	for_each(fn, snap->functions, snap->function_count) {
		if (function_is_gpu(*fn) && (*fn)->parent)
			return 0;
		is_excerpt &= !function_is_gpu(*fn) && (*fn)->class != CLASS_HOST_BRIDGE;
	}
	for_each(fn, snap->functions, snap->function_count) {
		if (is_excerpt && (*fn)->type == PORT_DOWNSTREAM &&
		    (*fn)->acs.presence == PRESENT) {
			system->stray_acs++;
			system->stray_redirects += redirects(*fn);
		}
		if (redirects(*fn) && count++ < NAMED_MAX)
			named = named ? pool_printf(&import->pool, "%s, %s", named, (*fn)->id) :
					(*fn)->id;
	}
	if (named && system->stray_redirects)
		system->stray_ports = text_keep(&snap->pool, named, TEXT_MAX);
	return 0;
}
