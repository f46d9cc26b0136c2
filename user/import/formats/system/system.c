// SPDX-License-Identifier: MIT
/* The kernel's command line and modules, and the driver's version and parameters. */
#include "decode/platform.h"
#include "decode/registry.h"
#include "import/formats/system/system.h"

static void keep_word(struct import *import, const char **fact, const char *text)
{
	if (!*fact)
		*fact = text_keep(&import->snap->pool, text, strcspn(text, " \""));
}

int system_read_kernel(struct import *import, const struct line *line, const char *rest)
{
	uint32_t major;

	if (scan_text(scan_uint(rest, &major), "."))
		keep_word(import, &import->snap->system.kernel, rest);
	return 0;
}

/* After "Linux" comes the host's name, which is not kept. */
static int read_uname(struct import *import, const struct line *line, const char *rest)
{
	return system_read_kernel(import, line, scan_word(rest));
}

/* GRUB begins it with BOOT_IMAGE, systemd-boot with initrd, and other loaders with any option. */
bool system_looks_like_cmdline(const char *text)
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
	return system_read_kernel(import, line, scan_until(line->text, "vmlinuz-"));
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

int system_read_cpu(struct import *import, const struct line *line, const char *rest)
{
	enum cpu_vendor cpu = platform_cpu_named(rest);

	if (cpu)
		import->snap->system.cpu = cpu;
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
	{ "uname: Linux ", read_uname },	  { "vendor_id : ", system_read_cpu },
	{ "| NVIDIA-SMI ", read_driver },
};

int marker_read(struct import *import, const struct marker *marker, const struct line *line,
		const char *rest)
{
	int status = import_claim(import, line->place);

	if (status < 0)
		return status;
	return taken(marker->read(import, line, rest));
}

/* It may be any options at all, if the line before has named the file. */
static bool is_cmdline(struct import *import, const struct line *line)
{
	const char *equals = strchr(line->text, '=');

	if (!scan_until(import->command, "/proc/cmdline") || strstr(line->text, "/proc/cmdline") ||
	    scan_text(line->text, "```"))
		return equals && system_looks_like_cmdline(line->text);
	import->command = NULL;
	return equals && !line_is_command(line) && *line->text != '=';
}

struct system_state {
	bool in_old_logs; /* a bug report quotes the logs of earlier boots as well */
};

static int system_line(struct import *import, void *data, const struct line *line)
{
	struct system_state *state = data;
	const char *rest;

	if (scan_text(line->text, "Scanning kernel log files") || scan_text(line->text, "____"))
		state->in_old_logs = *line->text != '_';
	if (state->in_old_logs)
		return 0;
	if (is_cmdline(import, line))
		return marker_read(import, &(struct marker){ .read = read_cmdline }, line, NULL);
	if (line->length < strlen("CC State : "))
		return 0;
	/* grep puts the name of the file first. */
	if ((rest = scan_until(scan_text(line->text, "/"), ".conf:options nvidia")))
		return marker_read(import, &(struct marker){ .read = read_options }, line, rest);
	for_each(label, labels, ARRAY_SIZE(labels))
		if ((rest = scan_text(line->text, label->text)))
			return marker_read(import, label, line, rest);
	return system_read_log(import, line);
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
