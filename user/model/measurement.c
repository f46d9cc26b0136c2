// SPDX-License-Identifier: MIT
#include "model/measurement.h"

WORDS(op_words, [OP_WRITE] = "write", [OP_READ] = "read");
WORDS(engine_words, [ENGINE_CE] = "ce", [ENGINE_SM] = "sm");
WORDS(mode_words, [MODE_ALONE] = "alone", [MODE_BOTH_WAYS] = "both-ways",
      [MODE_TOGETHER] = "together", [MODE_STAGED] = "staged");

#define RECORD struct measurement
const struct field measurement_fields[] = {
	FIELD("op", ENUM, flow.op, .words = &op_words),
	FIELD("engine", ENUM, flow.engine, .words = &engine_words),
	FIELD("mode", ENUM, mode, .words = &mode_words),
	FIELD("group", UINT, group),
	FIELD("pattern", TEXT, pattern),
	FIELD("gbps", REAL, gbps),
	FIELD("stalled", BOOL, stalled),
	FIELD("latency_us", REAL, latency_us),
	FIELD("intact", TRI, intact),
	FIELD("tool", TEXT, tool),
	{},
};
