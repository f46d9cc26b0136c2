// SPDX-License-Identifier: MIT
/* The lines of the kernel's log. */
#include "decode/kernel_log.h"
#include "import/formats/system/system.h"
#include "import/join/functions.h"

/* "DMI: Supermicro SYS-4029GP-TRT/X11DPG-OT-CPU, BIOS 3.4 12/18/2020" */
static int read_board(struct import *import, const struct line *line, const char *rest)
{
	const char *bios = strstr(rest, ", BIOS "), *date = strrchr(rest, ' ');
	struct system *system = &import->snap->system;
	struct pool *pool = &import->snap->pool;

	if (!bios || system->board)
		return 0;
	system->board = text_keep(pool, rest, bios - rest);
	bios += strlen(", BIOS ");
	if (date > bios)
		system->bios = text_keep(pool, bios, date - bios);
	return 0;
}

static int read_logged_cmdline(struct import *import, const struct line *line, const char *rest)
{
	memccpy(import->boot.logged_cmdline, rest, '\0', sizeof(import->boot.logged_cmdline) - 1);
	return 0;
}

/* x86 logs it once more, under a label that other programs use too. */
static int read_early_cmdline(struct import *import, const struct line *line, const char *rest)
{
	return system_looks_like_cmdline(rest) ? read_logged_cmdline(import, line, rest) : 0;
}

static int read_snp(struct import *import, const struct line *line, const char *rest)
{
	import->snap->system.sev_snp = TRI_YES;
	return 0;
}

static int read_hypervisor(struct import *import, const struct line *line, const char *rest)
{
	struct system *system = &import->snap->system;

	if (!scan_text(rest, "bare"))
		system->guest = *rest ? TRI_YES : system->guest;
	else if (!system->guest)
		system->guest = TRI_NO;
	return 0;
}

static int read_lockdown(struct import *import, const struct line *line, const char *rest)
{
	import->snap->system.lockdown = TRI_YES;
	return 0;
}

/* The kernel logs this with the IOMMU off too, so it only says what a group would be. */
static int read_default_domain(struct import *import, const struct line *line, const char *rest)
{
	struct boot *boot = &import->boot;
	enum iommu_mode mode = IOMMU_TRANSLATING;

	if (scan_text(rest, "Passthrough"))
		mode = IOMMU_IDENTITY;
	else if (!scan_text(rest, "Translated"))
		return 0;
	if (boot->default_domain && boot->default_domain != mode)
		return import_disagree(import, boot->domain_place, line->place,
				       "they give the IOMMU different default domains");
	boot->default_domain = mode;
	boot->domain_place = line->place;
	return 0;
}

static int read_iommu_on(struct import *import, const struct line *line, const char *rest)
{
	import->boot.iommu_on = true;
	return 0;
}

/* "pci ADDRESS: Adding to iommu group", or before Linux 5.1 "iommu: Adding device ADDRESS to". */
static int read_group(struct import *import, const struct line *line, const char *rest)
{
	struct address address;
	uint32_t number;

	import->boot.has_groups = true;
	for (const char *word = line->text; word; word = scan_word(word)) {
		if (scan_address(word, &address) && strchr(word, ':') - word >= 4) {
			struct origin *origin = functions_origin(import, address);

			origin->grouped = true;
			if (!line->cut && !origin->group_place.line &&
			    scan_uint(strrchr(line->text, ' ') + 1, &number))
				origin->group = opt_of(number);
			break;
		}
	}
	return 0;
}

static int read_boot_end(struct import *import, const struct line *line, const char *rest)
{
	import->boot.finished = import->boot.default_domain;
	return 0;
}

static int read_fault(struct import *import, const struct line *line, const char *rest)
{
	kernel_log_count(&import->snap->system, &import->snap->pool, line->text);
	return 0;
}

/* What a line of the log holds, after any time stamp. */
static const struct marker messages[] = {
	{ "Linux version ", system_read_kernel },
	{ "DMI: ", read_board },
	{ "Kernel command line: ", read_logged_cmdline },
	{ "Command line: ", read_early_cmdline },
	{ "Hypervisor detected: ", read_hypervisor },
	{ "Booting paravirtualized kernel on ", read_hypervisor },
	{ "smpboot: CPU0: ", system_read_cpu },
	{ "Kernel is locked down", read_lockdown },
	{ "SEV-SNP enabled (ASIDs", read_snp },
	{ "iommu: Default domain type: ", read_default_domain },
	{ "Virtualization Technology for Directed I/O", read_iommu_on },
	{ "AMD-Vi: Found IOMMU", read_iommu_on },
	{ ": Adding to iommu group ", read_group },
	{ "iommu: Adding device ", read_group },
	{ "Freeing unused kernel", read_boot_end },
	{ "NVRM: ", read_fault },
	{ "DPC: containment event", read_fault },
	{ "PCIe Bus Error: ", read_fault },
	{ "IO_PAGE_FAULT", read_fault },
	{ "event: F_", read_fault },
	{ "DMAR: [DMA ", read_fault },
};

/* A bit for each character in @text. A line that lacks one of a message's need not be searched. */
static uint64_t letters_of(const char *text)
{
	uint64_t letters = 0;

	for (; *text; text++)
		letters |= 1ULL << (*text & 63);
	return letters;
}

int system_read_log(struct import *import, const struct line *line)
{
	static uint64_t letters[ARRAY_SIZE(messages)];
	uint64_t lacking = ~letters_of(line->text);

	for (size_t i = 0; i < ARRAY_SIZE(messages); i++) {
		const char *rest;

		if (!letters[i])
			letters[i] = letters_of(messages[i].text);
		rest = letters[i] & lacking ? NULL : scan_until(line->text, messages[i].text);
		if (rest) {
			import->snap->system.log_readable = TRI_YES;
			return marker_read(import, &messages[i], line, rest);
		}
	}
	return 0;
}
