/* SPDX-License-Identifier: MIT */
/* The snapshot's part of the JSON report. */
#pragma once

#include <jansson.h>

#include "model/snapshot.h"

/* Adds the known members of @record to @object, and returns it. */
json_t *json_add_fields(json_t *object, const struct field *fields, const void *record);

/* Everything but the measurements, which the report holds once, at its top. */
json_t *json_of_snapshot(const struct snapshot *snap);
