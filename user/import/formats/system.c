// SPDX-License-Identifier: MIT
/* The kernel's log and command line, and the driver's version and parameters. */
#include "decode/kernel_log.h"
#include "decode/platform.h"
#include "decode/registry.h"
#include "import/join/functions.h"

struct marker {
	const char *text;
	int (*read)(struct import *import, const struct line *line, const char *rest);
};

static void keep_word(struct import *import, const char **fact, const char *text)
{
	if (!*fact)
		*fact = text_keep(&import->snap->pool, text, strcspn(text, " \""));
}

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

static int read_kernel(struct import *import, const struct line *line, const char *rest)
{
	uint32_t major;

	if (scan_text(scan_uint(rest, &major), "."))
		keep_word(import, &import->snap->system.kernel, rest);
	return 0;
}

/* After "Linux" comes the host's name, which is not kept. */
static int read_uname(struct import *import, const struct line *line, const char *rest)
{
	return read_kernel(import, line, scan_word(rest));
}

/* GRUB begins it with BOOT_IMAGE, systemd-boot with initrd, and other loaders with any option. */
static bool looks_like_cmdline(const char *text)
{
	const char *end = text + strspn(text, "abcdefghijklmnopqrstuvwxyz0123456789_.-");

	if (scan_text(text, "BOOT_IMAGE=") || scan_text(text, "initrd=") ||
	    scan_text(text, "root="))
		return strchr(text,
			      ' '); /* else it is the variable of that name, in an environment */
	return (*end == '=' || scan_text(text, "ro ") || scan_text(text, "rw ") ||
		scan_text(text, "quiet ")) &&
	       strstr(text, " root=");
}

static int read_cmdline(struct import *import, const struct line *line, const char *rest)
{
	_cleanup_(pool_release) struct pool pool = {};
	struct system *system = &import->snap->system, seen = {};

	system_keep_cmdline(&seen, &pool, line->text);
	if (!system->cmdline)
		import->boot.cmdline_place = line->place;
	else if (!streq(system->cmdline, seen.cmdline))
		return import_disagree(import, import->boot.cmdline_place, line->place,
				       "they give the kernel different PCI or IOMMU options");
	import_fill(import, system_fields, system, &seen);
	registry_read_cmdline(system, &import->snap->pool, line->text);
	return read_kernel(import, line, scan_until(line->text, "vmlinuz-"));
}

static int read_logged_cmdline(struct import *import, const struct line *line, const char *rest)
{
	memccpy(import->boot.logged_cmdline, rest, '\0', sizeof(import->boot.logged_cmdline) - 1);
	return 0;
}

/* x86 logs it once more, under a label that other programs use too. */
static int read_early_cmdline(struct import *import, const struct line *line, const char *rest)
{
	return looks_like_cmdline(rest) ? read_logged_cmdline(import, line, rest) : 0;
}

/* The version is the first word that is numbers and dots. */
static int read_driver(struct import *import, const struct line *line, const char *rest)
{
	const char **version = &import->snap->system.driver_version;
	uint32_t major;

	while (rest && !scan_text(scan_uint(rest, &major), "."))
		rest = scan_word(rest);
	if (!rest || (line->cut && !strchr(rest, ' ')))
		return 0;
	if (!*version)
		import->boot.driver_place = line->place;
	else if (!at_word_end(scan_text(rest, *version)))
		return import_disagree(import, import->boot.driver_place, line->place,
				       "they give different versions of NVIDIA's driver");
	keep_word(import, version, rest);
	return 0;
}

/* What is left of a value that was cut off would read as another. */
static bool is_cut_in_quotes(const struct line *line)
{
	return line->cut && strchr(line->text, '"') == strrchr(line->text, '"') &&
	       strchr(line->text, '"');
}

static int read_parameter(struct import *import, const struct line *line, const char *rest)
{
	if (!is_cut_in_quotes(line))
		registry_read_parameter(&import->snap->system, &import->snap->pool, line->text);
	return 0;
}

static int read_options(struct import *import, const struct line *line, const char *rest)
{
	if (!is_cut_in_quotes(line))
		registry_read_options(&import->snap->system, &import->snap->pool, "nvidia", rest);
	return 0;
}

static int read_confidential(struct import *import, const struct line *line, const char *rest)
{
	if (streq(rest, "ON") || streq(rest, "OFF"))
		import->snap->system.confidential = tri_of(streq(rest, "ON"));
	return 0;
}

static int read_peermem(struct import *import, const struct line *line, const char *rest)
{
	uint32_t size;

	if (scan_uint(rest, &size))
		import->snap->system.peermem = TRI_YES;
	return 0;
}

static int read_nvidia_fs(struct import *import, const struct line *line, const char *rest)
{
	uint32_t size;

	if (scan_uint(rest, &size))
		import->snap->system.nvidia_fs = TRI_YES;
	return 0;
}

static int read_vfio(struct import *import, const struct line *line, const char *rest)
{
	uint32_t size;

	if (scan_uint(rest, &size) || scan_until(rest, "ids="))
		import->snap->system.vfio = TRI_YES;
	return 0;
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

static int read_cpu(struct import *import, const struct line *line, const char *rest)
{
	enum cpu_vendor cpu = platform_cpu_named(rest);

	if (cpu)
		import->snap->system.cpu = cpu;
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

/* What a line begins with. */
static const struct marker labels[] = {
	{ "CC State : ", read_confidential },	  { "CC status: ", read_confidential },
	{ "DmaRemapPeerMmio: ", read_parameter }, { "Driver Version : ", read_driver },
	{ "Driver Version: ", read_driver },	  { "NVRM version: ", read_driver },
	{ "RegistryDwords", read_parameter },	  { "nvidia_fs ", read_nvidia_fs },
	{ "nvidia_peermem ", read_peermem },	  { "vfio_pci ", read_vfio },
	{ "options vfio-pci ", read_vfio },	  { "options nvidia", read_options },
	{ "uname: Linux ", read_uname },	  { "vendor_id : ", read_cpu },
	{ "| NVIDIA-SMI ", read_driver },
};

/* What a line of the log holds, after any time stamp. */
static const struct marker messages[] = {
	{ "Linux version ", read_kernel },
	{ "DMI: ", read_board },
	{ "Kernel command line: ", read_logged_cmdline },
	{ "Command line: ", read_early_cmdline },
	{ "Hypervisor detected: ", read_hypervisor },
	{ "Booting paravirtualized kernel on ", read_hypervisor },
	{ "smpboot: CPU0: ", read_cpu },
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

static int read_marker(struct import *import, const struct marker *marker, const struct line *line,
		       const char *rest)
{
	return taken(import_claim(import, line->place) ?: marker->read(import, line, rest));
}

/* It may be any options at all, if the line before has named the file. */
static bool is_cmdline(struct import *import, const struct line *line)
{
	const char *equals = strchr(line->text, '=');

	if (!scan_until(import->command, "/proc/cmdline") || strstr(line->text, "/proc/cmdline") ||
	    scan_text(line->text, "```"))
		return equals && looks_like_cmdline(line->text);
	import->command = NULL;
	return equals && !line_is_command(line) && *line->text != '=';
}

struct system_state {
	bool in_old_logs; /* a bug report quotes the logs of earlier boots as well */
	uint64_t letters[ARRAY_SIZE(messages)];
};

/* A bit for each character in @text. A line that lacks one of a message's need not be searched. */
static uint64_t letters_of(const char *text)
{
	uint64_t letters = 0;

	for (; *text; text++)
		letters |= 1ULL << (*text & 63);
	return letters;
}

static int read_message(struct import *import, struct system_state *state, const struct line *line)
{
	uint64_t lacking = ~letters_of(line->text);

	for (size_t i = 0; i < ARRAY_SIZE(messages); i++) {
		const char *rest;

		state->letters[i] = state->letters[i] ?: letters_of(messages[i].text);
		rest = state->letters[i] & lacking ? NULL :
						     scan_until(line->text, messages[i].text);
		if (rest) {
			import->snap->system.log_readable = TRI_YES;
			return read_marker(import, &messages[i], line, rest);
		}
	}
	return 0;
}

static int system_line(struct import *import, void *data, const struct line *line)
{
	struct system_state *state = data;
	const char *rest;

	if (scan_text(line->text, "Scanning kernel log files") || scan_text(line->text, "____"))
		state->in_old_logs = *line->text != '_';
	if (state->in_old_logs)
		return 0;
	if (is_cmdline(import, line))
		return read_marker(import, &(struct marker){ .read = read_cmdline }, line, NULL);
	if (line->length < strlen("CC State : "))
		return 0;
	/* grep puts the name of the file first. */
	if ((rest = scan_until(scan_text(line->text, "/"), ".conf:options nvidia")))
		return read_marker(import, &(struct marker){ .read = read_options }, line, rest);
	for_each(label, labels, ARRAY_SIZE(labels))
		if ((rest = scan_text(line->text, label->text)))
			return read_marker(import, label, line, rest);
	return read_message(import, state, line);
}

/* A bug report says once which host it is of, and then quotes logs that may call it otherwise. */
static bool system_sender(const char *text, struct sender *sender)
{
	const char *host = scan_text(text, "uname: Linux ");

	if (!host)
		return false;
	sender->host = host;
	sender->host_length = strcspn(host, " ");
	sender->begins_section = true;
	return true;
}

const struct reader system_reader = { sizeof(struct system_state), system_line,
				      .sender = system_sender };
