/* SPDX-License-Identifier: MIT */
/* The values of --require and --assume, which are words joined by commas. */
#pragma once

#include "base/error.h"
#include "base/pool.h"
#include "model/session.h"

/* Each adds to what its first argument already holds. */
int requirements_parse(struct requirements *required, struct pool *pool, const char *list,
		       struct error *error);
int assumptions_parse(struct assumptions *assumed, struct pool *pool, const char *list,
		      struct error *error);
