// SPDX-License-Identifier: MIT
/*
 * The fix as a POSIX shell script. Every script is made of numbers, fixed words and checked
 * options.
 */
#include <errno.h>

#include "fix/script.h"

#define HELPER "/usr/local/sbin/gpupeer-acs"
#define UNIT "gpupeer-acs.service"

void script_put(struct script *script, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	*pool_push(script->pool, script->parts.item, script->parts.count) =
		pool_vprintf(script->pool, format, args);
	va_end(args);
}

void script_put_head(struct script *script, const char *purpose)
{
	script_put(
		script,
		"#!/bin/sh\n"
		"# %s\n"
		"# Written by gpupeer-diagnose. Run it as root; with the argument undo, it does the reverse.\n"
		"set -eu\n"
		"PATH=$PATH:/usr/sbin:/sbin\n"
		"action=${1:-apply}\n"
		"\n"
		"fail() {\n"
		"\techo \"$0: $*\" >&2\n"
		"\texit 1\n"
		"}\n"
		"\n"
		"[ \"$action\" = apply ] || [ \"$action\" = undo ] || fail \"the only argument is undo\"\n"
		"[ \"$(id -u)\" = 0 ] || fail \"run this as root\"\n",
		purpose);
}

const char *script_ids_pattern(struct pool *pool, const struct function *port)
{
	return pool_printf(pool, "%s:%s",
			   port->vendor ? pool_printf(pool, "%04X", port->vendor) : "....",
			   port->device ? pool_printf(pool, "%04X", port->device) : "....");
}

void script_put_ports(struct script *script, const struct edits *edits, bool reversed)
{
	script_put(script,
		   "\n"
		   "# Address, IDs, register, the bits to change, their new values and their old.\n"
		   "each_port() {\n");
	for_each_edit(edit, edits, EDIT_ACS)
	{
		uint16_t new = edit->value & edit->mask, old = edit->fn->acs.control & edit->mask;

		script_put(script, "\t\"$1\" %s %s %s %04x %04x %04x\n", edit->fn->id,
			   script_ids_pattern(script->pool, edit->fn), port_acs_register(edit->fn),
			   edit->mask, reversed ? old : new, reversed ? new : old);
	}
	script_put(
		script,
		"}\n"
		"\n"
		"check() {\n"
		"\tport=/sys/bus/pci/devices/$1\n"
		"\tif ! grep -qsx \"PCI_ID=$2\" \"$port/uevent\" || ! grep -qx 'PCI_CLASS=604..' \"$port/uevent\"; then\n"
		"\t\tfail \"$1 is not the port $2 that this script was written for\"\n"
		"\tfi\n");
	if (!script->fix->keeps_isolation)
		script_put(
			script,
			"\tif [ \"$action\" = %s ] && find \"$port/\" -name uevent -exec cat {} + 2>/dev/null |\n"
			"\t\tgrep -qE '^DRIVER=.*(vfio|pci-stub|pciback)'; then\n"
			"\t\tfail \"a device under $1 is held for a guest, and needs the redirect\"\n"
			"\tfi\n",
			reversed ? "undo" : "apply");
	script_put(script, "}\n");
}

static void put_setpci(struct script *script, bool reversed)
{
	script_put_head(script,
			reversed ?
				"Puts ACS back as gpupeer-diagnose found it." :
				"Changes ACS until the next boot. Run it while the GPUs are idle.");
	script_put_ports(script, &script->fix->edits, reversed);
	script_put(
		script,
		"\n"
		"# setpci succeeds even where the kernel refuses the write, so the bits are read back.\n"
		"change() {\n"
		"\tvalue=$5\n"
		"\t[ \"$action\" = apply ] || value=$6\n"
		"\tsetpci -s \"$1\" \"$3=$value:$4\"\n"
		"\tnow=$(setpci -s \"$1\" \"$3\")\n"
		"\t[ $((0x$now & 0x$4)) = $((0x$value)) ] || fail \"$1 did not take the change; is the kernel in lockdown?\"\n"
		"}\n"
		"\n"
		"each_port check\n"
		"each_port change\n");
}

static void put_systemd(struct script *script)
{
	script_put_head(
		script,
		"Changes ACS now, and installs a unit that does so after each boot and resume.");
	script_put(script, "\nhelper() {\n\tcat <<'END'\n");
	put_setpci(script, false);
	script_put(
		script,
		"END\n"
		"}\n"
		"\n"
		"unit=/etc/systemd/system/" UNIT "\n"
		"[ -d /run/systemd/system ] || fail \"this machine does not run systemd\"\n"
		"if [ \"$action\" = undo ]; then\n"
		"\t[ ! -e $unit ] || systemctl disable " UNIT "\n"
		"\trm -f $unit " HELPER "\n"
		"\tsystemctl daemon-reload\n"
		"\texec sh -c \"$(helper)\" \"$0\" undo\n"
		"fi\n"
		"\n"
		"sh -c \"$(helper)\" \"$0\"\n"
		"mkdir -p /usr/local/sbin\n"
		"helper >" HELPER "\n"
		"chmod 755 " HELPER "\n"
		"cat >$unit <<'END'\n"
		"[Unit]\n"
		"Description=Set PCIe ACS for peer-to-peer between GPUs\n"
		"After=suspend.target hibernate.target\n"
		"Before=nvidia-persistenced.service nvidia-fabricmanager.service gpupeer-check.service\n"
		"Before=slurmd.service kubelet.service libvirtd.service\n"
		"\n"
		"[Service]\n"
		"Type=oneshot\n"
		"ExecStart=" HELPER "\n"
		"\n"
		"[Install]\n"
		"WantedBy=multi-user.target suspend.target hibernate.target\n"
		"END\n"
		"systemctl daemon-reload\n"
		"systemctl enable " UNIT "\n");
}

/* No script is left to look like the whole fix when it is not. */
static void put_what_remains(struct script *script, enum fix_form form)
{
	const struct fix *fix = script->fix;
	bool boots = form == FORM_GRUB || form == FORM_GRUBBY;

	if (boots)
		script_put(script, "echo 'Reboot for this to take effect.'\n");
	if (form == FORM_UNDO)
		return;
	if (boots && !fix->kernel_parameter && fix->ports.count)
		script_put(
			script,
			"[ \"$action\" = undo ] || echo 'Still to do: ACS, with --fix systemd.'\n");
	if (!boots && fix->iommu_option)
		script_put(
			script,
			"[ \"$action\" = undo ] || echo 'Still to do: boot with %s, as --fix grub or grubby does.'\n",
			fix->iommu_option);
	for_each(command, fix->adapter_commands.item, fix->adapter_commands.count)
		script_put(
			script,
			"[ \"$action\" = undo ] || echo 'Still to do, before a power cycle: %s'\n",
			*command);
}

static const char *why_no_script(struct diagnosis *diag, enum fix_form form)
{
	const struct fix *fix = diag->fix;
	bool boots = form == FORM_GRUB || form == FORM_GRUBBY;

	if (!fix)
		return diag->acs_obstructs == TRI_YES ?
			       "No change is safe here; the report says why." :
			       "No change of ACS or of the IOMMU's mode is called for.";
	if (!fix->ports.count && !fix->iommu_option)
		return "The ports are right, and only the adapters' firmware must change; the report says how.";
	if (boots && !fix->boot_options)
		return fix->parameter_caveat;
	if (boots && !fix_can_quote_cmdline(diag))
		return "An option on the kernel command line has characters that a script cannot repeat safely.";
	if (!boots && !fix->ports.count)
		return "Only a boot option must change: use --fix grub or --fix grubby.";
	if (!boots && diag->snap->system.lockdown == TRI_YES)
		return "This kernel is in lockdown and will refuse setpci.";
	return NULL;
}

const char *fix_script(struct diagnosis *diag, enum fix_form form, struct error *why_not)
{
	struct script script = { diag, diag->fix, &diag->pool };
	const char *reason = why_no_script(diag, form);

	if (reason) {
		error_set(why_not, ENOENT, "%s", reason);
		return NULL;
	}
	if (form == FORM_GRUB)
		script_put_grub(&script);
	else if (form == FORM_GRUBBY)
		script_put_grubby(&script);
	else if (form == FORM_SYSTEMD)
		put_systemd(&script);
	else
		put_setpci(&script, form == FORM_UNDO);
	put_what_remains(&script, form);
	return strings_join(&diag->pool, &script.parts, "");
}
