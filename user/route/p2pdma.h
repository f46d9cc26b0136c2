/* SPDX-License-Identifier: MIT */
/*
 * What Linux's P2PDMA makes of a pair (drivers/pci/p2pdma.c). It is stricter than the hardware:
 * ReqRedir, CmpltRedir or EgressCtrl on any function from either end up to their common bridge
 * counts as a detour, and a detour is allowed only through a host bridge that Linux trusts.
 */
#pragma once

#include "route/ports.h"

/* Both ends must be in the PCI tree. */
enum p2pdma p2pdma_of(const struct snapshot *snap, const struct pair *pair);

/* Adds the functions that Linux counts against the pair. */
void p2pdma_add_objections(struct pool *pool, struct ports *ports, const struct pair *pair);
