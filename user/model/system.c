// SPDX-License-Identifier: MIT
#include <stdlib.h>

#include "model/address.h"
#include "model/system.h"
#include "model/text.h"

WORDS(module_words, [MODULE_UNKNOWN] = "unknown", [MODULE_LOADED] = "loaded",
      [MODULE_INSTALLED] = "installed", [MODULE_NOT_BUILT] = "not-built",
      [MODULE_NOT_INSTALLED] = "not-installed");
WORDS(register_source_words, [REGISTERS_CAPTURE] = "capture", [REGISTERS_MODULE] = "module",
      [REGISTERS_CONFIG] = "config", [REGISTERS_NONE] = "none");
WORDS(cpu_words, [CPU_UNKNOWN] = "unknown", [CPU_INTEL] = "intel", [CPU_AMD] = "amd",
      [CPU_GRACE] = "grace", [CPU_OTHER_ARM] = "arm", [CPU_OTHER] = "other");
WORDS(fault_words, [FAULT_NONE] = "none", [FAULT_IOMMU] = "iommu", [FAULT_XID] = "xid");

#define RECORD struct fault
static const struct field fault_fields[] = {
	FIELD("kind", ENUM, kind, .words = &fault_words),
	FIELD("device", TEXT, device),
	FIELD("xid", UINT, xid),
	FIELD("count", UINT, count),
	{},
};
#undef RECORD

#define RECORD struct system
const struct field system_fields[] = {
	FIELD("live", BOOL, live),
	FIELD("modelled", BOOL, modelled),
	FIELD("guest", TRI, guest),
	FIELD("cpu", ENUM, cpu, .words = &cpu_words),
	FIELD("kernel", TEXT, kernel),
	FIELD("cmdline", TEXT, cmdline),
	FIELD("cmdline_length", UINT, cmdline_length),
	FIELD("lockdown", TRI, lockdown),
	FIELD("module", ENUM, module, .words = &module_words),
	FIELD("registers", ENUM, registers, .words = &register_source_words),
	FIELD("driver_version", TEXT, driver_version),
	FIELD("registry", TEXT, registry),
	FIELD("registry_configured", TEXT, registry_configured),
	FIELD("remaps_peer_mmio", TRI, remaps_peer_mmio),
	FIELD("peermem", TRI, peermem),
	FIELD("nccl_p2p_disable", TEXT, nccl_p2p_disable),
	FIELD("nccl_p2p_level", TEXT, nccl_p2p_level),
	FIELD("log_readable", TRI, log_readable),
	FIELD("faults", RECORDS, faults, .fields = fault_fields, .stride = sizeof(struct fault)),
	{},
};

static bool bears_on_pci(const char *option)
{
	static const char *const prefixes[] = {
		"pci=",	    "pcie_",	"iommu",     "intel_iommu=", "amd_iommu",
		"arm-smmu", "arm_smmu", "vfio-pci.", "vfio_pci.",
	};

	for_each(prefix, prefixes, ARRAY_SIZE(prefixes))
		if (strncmp(option, *prefix, strlen(*prefix)) == 0)
			return true;
	return false;
}

void system_keep_cmdline(struct system *system, struct pool *pool, const char *cmdline)
{
	char *kept = pool_alloc(pool, strlen(cmdline) + 2, 1), *end = kept;
	const char *at = cmdline;

	system->cmdline_length = strcspn(cmdline, "\n");
	/* As the kernel reads it: double quotes hide spaces, and "--" hands the rest to init. */
	while (*(at += strspn(at, " \t\n"))) {
		char *option = end;

		for (bool quoted = false; *at && (quoted || !strchr(" \t\n", *at)); at++) {
			if (*at == '"')
				quoted = !quoted;
			else
				*end++ = *at;
		}
		*end++ = '\0';
		if (streq(option, "--")) {
			end = option;
			break;
		}
		if (bears_on_pci(option))
			end[-1] = ' ';
		else
			end = option;
	}
	system->cmdline = text_keep(pool, kept, end > kept ? end - kept - 1 : 0);
}

/* The first address after @marker. The driver leaves the function out of an Xid line. */
static bool address_after(const char *marker, struct address *address)
{
	for (const char *at = marker; *at; at++) {
		char whole[ADDRESS_SIZE + 2] = "";
		size_t length = strspn(at, "0123456789abcdefABCDEF:");

		if (!length)
			continue;
		if (at[0] == ':')
			continue;
		if (address_parse(at, address))
			return true;
		if (at[length] == ')' && length < ADDRESS_SIZE) {
			memcpy(mempcpy(whole, at, length), ".0", sizeof(".0"));
			if (address_parse(whole, address))
				return true;
		}
		at += length - 1;
	}
	return false;
}

void system_count_fault(struct system *system, struct pool *pool, const char *line)
{
	struct fault seen = { .kind = FAULT_IOMMU };
	const char *at, *code;
	struct address address;
	char id[ADDRESS_SIZE];

	if ((at = strstr(line, "NVRM: Xid (")) && (code = strstr(at, "): "))) {
		seen.kind = FAULT_XID;
		seen.xid = strtoul(code + strlen("): "), NULL, 10);
	} else if (strstr(line, "IO_PAGE_FAULT") || strstr(line, "F_TRANSLATION")) {
		at = line;
	} else if (!(at = strstr(line, "DMAR: [DMA "))) {
		return;
	}
	if (!address_after(at, &address))
		return;
	address_format(address, id);

	for_each(fault, system->faults, FAULT_MAX) {
		if (fault->kind == FAULT_NONE) {
			*fault = seen;
			fault->device = text_keep(pool, id, sizeof(id));
		}
		if (fault->kind == seen.kind && fault->xid == seen.xid &&
		    streq(fault->device, id)) {
			fault->count++;
			return;
		}
	}
}
