/* SPDX-License-Identifier: MIT */
/* The registry keys of NVIDIA's driver, which are kept as "ForceP2P=0x11;RMPcieP2PType=1". */
#pragma once

#include "model/system.h"

/* Takes what a line of /proc/driver/nvidia/params says; returns whether that is anything. */
bool registry_read_parameter(struct system *system, struct pool *pool, const char *line);

/* The same for the @options that modprobe.d or the kernel's command line gives @module. */
bool registry_read_options(struct system *system, struct pool *pool, const char *module,
			   const char *options);

/* Takes each nvidia.NVreg_… option of a kernel command line. */
void registry_read_cmdline(struct system *system, struct pool *pool, const char *cmdline);

struct opt registry_value(const char *registry, const char *key);

/* ForceP2P: TRI_YES forces P2P on, TRI_NO turns a direction off, and TRI_UNKNOWN is not set. */
enum tri registry_forces_p2p(const struct system *system);

/* Whether the driver is set up for GPUDirect Storage through Linux's P2PDMA. */
bool registry_enables_p2pdma(const struct system *system);
