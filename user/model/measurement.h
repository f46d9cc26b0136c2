/* SPDX-License-Identifier: MIT */
/* A flow of data between two endpoints, and what was measured of it. */
#pragma once

#include "model/gpu.h"

enum op {
	OP_WRITE,
	OP_READ
};
enum engine {
	ENGINE_CE,
	ENGINE_SM
};
enum mode {
	MODE_ALONE,
	MODE_BOTH_WAYS,
	MODE_TOGETHER,
	MODE_STAGED
};

/* @from acts on the memory of @to: a write moves data from → to, and a read moves it back. */
struct flow {
	struct gpu *from;
	struct gpu *to; /* NULL is the host */
	enum op op;
	enum engine engine;
};

struct measurement {
	struct flow flow;
	enum mode mode;
	uint32_t group;	     /* flows that ran at the same time share a number; 0 if it ran alone */
	const char *pattern; /* of a MODE_TOGETHER group: "ring", "all-to-all", … */
	double gbps;	     /* this flow's own, never a sum of directions; 0 if not measured */
	bool stalled;	     /* its rate was printed as 0.00 */
	double latency_us;   /* 0 if not measured */
	enum tri intact;     /* TRI_UNKNOWN if nobody checked the data */
	const char *tool;    /* the program whose output was read; NULL for gpupeer's own */
};

extern const struct field measurement_fields[];
extern const struct words op_words, engine_words, mode_words;

/* A flow's end as reports name it. */
static inline const char *endpoint_id(const struct gpu *gpu)
{
	return gpu ? gpu->id : "host";
}
