// SPDX-License-Identifier: MIT
#include <stdio.h>
#include <stdlib.h>

#include "model/address.h"
#include "model/system.h"
#include "model/text.h"

#define BLANKS " \t\r\n"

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

/* In an option's name the kernel takes a dash and an underscore for the same. */
static bool name_starts_with(const char *option, const char *prefix)
{
	for (; *prefix; option++, prefix++)
		if ((*option == '-' ? '_' : *option) != *prefix)
			return false;
	return true;
}

static bool bears_on_pci(const char *option)
{
	static const char *const prefixes[] = {
		"pci=",	 "pcie_",	 "pci_stub.", "vfio_pci.",
		"iommu", "intel_iommu=", "amd_iommu", "arm_smmu",
	};

	for_each(prefix, prefixes, ARRAY_SIZE(prefixes))
		if (name_starts_with(option, *prefix))
			return true;
	return false;
}

void system_keep_cmdline(struct system *system, struct pool *pool, const char *cmdline)
{
	char *kept = pool_alloc(pool, strlen(cmdline) + 2, 1), *end = kept;
	const char *at = cmdline;

	system->cmdline_length = strcspn(cmdline, "\r\n");
	/* As the kernel reads it: double quotes hide spaces, and "--" hands the rest to init. */
	while (*(at += strspn(at, BLANKS))) {
		char *option = end;

		for (bool quoted = false; *at && (quoted || !strchr(BLANKS, *at)); at++) {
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

static const char *after(const char *text, const char *marker)
{
	const char *at = text ? strstr(text, marker) : NULL;

	return at ? at + strlen(marker) : NULL;
}

/* "NVRM: Xid (PCI:0000:3b:00): 79, …". Old drivers omit "PCI:", and MIG adds its instance. */
static bool parse_xid(const char *line, struct address *address, uint32_t *xid)
{
	const char *at = after(line, "NVRM: Xid ("), *code = after(at, "): ");
	char whole[ADDRESS_SIZE];

	if (!code)
		return false;
	if (strncmp(at, "PCI:", strlen("PCI:")) == 0)
		at += strlen("PCI:");
	snprintf(whole, sizeof(whole), "%.*s.0", (int)strcspn(at, ". )"), at);
	*xid = strtoul(code, NULL, 10);
	return address_parse(whole, address);
}

/* "DMAR: [DMA Write NO_PASID] Request device [3b:00.0] …". Linux 5.14 wrote "[0x3b:0x00.0]". */
static bool parse_intel(const char *line, struct address *address)
{
	const char *at = after(after(line, "DMAR: [DMA "), "Request device [");

	*address = (struct address){};
	return at && sscanf(at, "%4hhx:%4hhx.%1hhx]", &address->bus, &address->device,
			    &address->function) == 3;
}

/* "nvidia 0000:41:00.0: AMD-Vi: Event logged [IO_PAGE_FAULT …", or "device=41:00.0" after it. */
static bool parse_amd(const char *line, struct address *address)
{
	const char *rest = after(line, "Event logged [IO_PAGE_FAULT");
	const char *at = after(rest, "device="), *end = strstr(line, ": AMD-Vi: ");

	if (!at && rest && end)
		for (at = end; at > line && at[-1] != ' ';)
			at--;
	return at && address_parse(at, address);
}

/* "event: F_TRANSLATION client: 0009:01:00.0 …". Before Linux 6.14 no device is named. */
static bool parse_arm(const char *line, struct address *address)
{
	const char *at = after(after(line, "event: F_"), " client: ");

	return at && address_parse(at, address);
}

void system_count_fault(struct system *system, struct pool *pool, const char *line)
{
	struct fault seen = {};
	struct address address;
	char id[ADDRESS_SIZE];

	if (parse_intel(line, &address) || parse_amd(line, &address) || parse_arm(line, &address))
		seen.kind = FAULT_IOMMU;
	else if (parse_xid(line, &address, &seen.xid))
		seen.kind = FAULT_XID;
	else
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
