/* SPDX-License-Identifier: MIT */
/* The page's style and script, which embed.py compiles in. */
#pragma once

struct asset {
	const char *text;
	const char *hash; /* as a Content-Security-Policy spells it */
};

extern const struct asset page_css, page_js;
