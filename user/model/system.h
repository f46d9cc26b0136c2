/* SPDX-License-Identifier: MIT */
/* Facts about the machine as a whole: its kernel, its platform and how the driver is set up. */
#pragma once

#include "model/field.h"
#include "model/pool.h"

#define FAULT_MAX 16

enum module_state {
	MODULE_UNKNOWN,
	MODULE_LOADED,
	MODULE_INSTALLED, /* for this kernel, but not loaded */
	MODULE_NOT_BUILT, /* DKMS has the source, but no build for this kernel */
	MODULE_NOT_INSTALLED,
};

enum register_source {
	REGISTERS_CAPTURE,
	REGISTERS_MODULE,
	REGISTERS_CONFIG,
	REGISTERS_NONE
};

enum cpu_vendor {
	CPU_UNKNOWN,
	CPU_INTEL,
	CPU_AMD,
	CPU_GRACE,
	CPU_OTHER_ARM,
	CPU_OTHER
};

enum fault_kind {
	FAULT_NONE,
	FAULT_IOMMU,
	FAULT_XID
};

/* Lines of the kernel log, counted by kind, device and code. Their text is not kept. */
struct fault {
	enum fault_kind kind;
	const char *device; /* its address, as address_format() writes it */
	uint32_t xid, count;
};

struct system {
	bool live;     /* collected on the machine itself, and not pieced together from captures */
	bool modelled; /* an example or a test machine, which does not exist */
	enum tri guest;
	enum cpu_vendor cpu;
	const char *kernel;	 /* its release */
	const char *cmdline;	 /* see system_keep_cmdline() */
	uint32_t cmdline_length; /* of the whole line */
	enum tri lockdown;
	enum module_state module;
	enum register_source registers;

	const char *driver_version; /* NVIDIA's */
	const char *registry;	    /* RegistryDwords in force: "ForceP2P=0x11;RMPcieP2PType=1" */
	const char *registry_configured; /* the same from modprobe.d, for the next load */
	enum tri remaps_peer_mmio;	 /* NVreg_DmaRemapPeerMmio */
	enum tri peermem;		 /* nvidia-peermem is loaded */
	const char *nccl_p2p_disable, *nccl_p2p_level; /* from the environment or nccl.conf */

	enum tri log_readable;
	struct fault faults[FAULT_MAX]; /* on a live run, only those logged during the tests */
};

extern const struct field system_fields[];

/* Keeps the PCI and IOMMU options of a kernel command line, one space apart, and its length. */
void system_keep_cmdline(struct system *system, struct pool *pool, const char *cmdline);

/* Counts @line if it reports an IOMMU fault or an Xid. */
void system_count_fault(struct system *system, struct pool *pool, const char *line);
