/* SPDX-License-Identifier: MIT */
/* For each kind of trait: when two values differ, which is the better, and how to say them. */
#pragma once

#include "compare/profile.h"

struct trait_rule {
	const char *what;	/* its name in JSON */
	const char *label;	/* its name in a sentence; NULL for what is merely there or not */
	const char *one, *many; /* what has the trait */
	bool derived;		/* follows from other traits, so that it is not missed if unknown */
	bool deciding;		/* without it, two nodes cannot be called alike */
	bool (*same)(double was, double now);	     /* NULL: if equal */
	enum trend (*trend)(double was, double now); /* NULL: neither is better */
	const struct words *words;		     /* for its values; or else */
	const char *unit;			     /* written before the number; or else */
	const char *(*say)(struct pool *pool, double value, double other);
};

extern const struct trait_rule trait_rules[TRAIT_KINDS];

bool trait_same(enum trait_kind kind, double was, double now);
enum trend trait_trend(enum trait_kind kind, double was, double now);

/* @other is the value that it is set against, so that only what differs need be said. */
const char *trait_say(struct pool *pool, enum trait_kind kind, double value, double other);
