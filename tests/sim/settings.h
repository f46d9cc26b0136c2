/* SPDX-License-Identifier: MIT */
/* The modelled machine and the settings that simulate.bash passes on. README.md lists them. */
#pragma once

#include "model/snapshot.h"

#define SIM_GPUS 32
#define SIM_HOST SIM_GPUS /* as the far end of a flow */

/* Reads the machine into @snap, and the settings. Ends the program if either is wrong. */
void sim_load(struct snapshot *snap);

/*
 * The value of the last setting called @name that covers the machine, a GPU, or a GPU acting on
 * another or on the host: "" if it has no value, and NULL if there is none.
 */
const char *machine_setting(const char *name);
const char *gpu_setting(const char *name, unsigned int gpu);
const char *pair_setting(const char *name, unsigned int from, unsigned int to);

/* The value of each setting called @name in turn, from *@place = 0, and then NULL. */
const char *next_setting(const char *name, size_t *place);

double number_or(const char *value, double otherwise);

/* Adds a line to the log that tests read. */
void sim_log(const char *format, ...) _printf_(1, 2);

/* Logs a misuse of the driver, which fails the test, unless @rule holds. Returns @rule. */
static inline bool sim_require(bool rule, const char *misuse)
{
	if (!rule)
		sim_log("misuse: %s", misuse);
	return rule;
}
