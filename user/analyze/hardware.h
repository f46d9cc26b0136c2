/* SPDX-License-Identifier: MIT */
/* What is known of GPU models, root complexes and the driver's overrides. */
#pragma once

#include "analyze/pairs.h"

/*
 * Whether the two are different chips; TRI_UNKNOWN where only their names differ, or nothing shows.
 */
enum tri gpus_are_unlike(const struct gpu *a, const struct gpu *b);

/* Whether their names, from the same source, differ. */
bool gpu_names_differ(const struct gpu *a, const struct gpu *b);

/* GeForce cards from Turing on, which have no P2P over PCIe. */
bool gpu_is_geforce_without_p2p(const struct gpu *gpu);

/* Whether the ends are on different CPU packages. One package may hold several NUMA nodes. */
enum tri pair_crosses_sockets(const struct pair *pair);

/* Whether the ends hang on different root buses of a CPU that the driver never joins. */
bool pair_crosses_old_intel_roots(const struct pair *pair);

/* The value of a key in the driver's RegistryDwords. */
struct opt registry_value(const char *registry, const char *key);

/* ForceP2P: TRI_YES forces P2P on, TRI_NO turns a direction off, and TRI_UNKNOWN is not set. */
enum tri registry_forces_p2p(const struct system *system);

/* The GPU's window for peers and its memory, where that window is known to be the smaller. */
bool gpu_bar1_is_small(const struct gpu *gpu);
uint64_t gpu_bar1_size(const struct gpu *gpu);
