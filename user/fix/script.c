// SPDX-License-Identifier: MIT
/* The fix as a POSIX shell script. Every script is made of numbers, fixed words and checked
 * options. */
#include <errno.h>

#include "fix/parts.h"
#include "route/cmdline.h"
#include "route/kernel.h"

#define HELPER "/usr/local/sbin/gpupeer-acs"
#define UNIT "gpupeer-acs.service"

struct script {
	struct diagnosis *diag;
	const struct fix *fix;
	struct pool *pool;
	struct strings parts;
};

_printf_(2, 3) static void put(struct script *script, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	*pool_push(script->pool, script->parts.item, script->parts.count) =
		pool_vprintf(script->pool, format, args);
	va_end(args);
}

static void put_head(struct script *script, const char *purpose)
{
	put(script,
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

/* As sysfs spells them; a dot stands for a digit that the capture does not give. */
static const char *ids_pattern(struct pool *pool, const struct function *port)
{
	return pool_printf(pool, "%s:%s",
			   port->vendor ? pool_printf(pool, "%04X", port->vendor) : "....",
			   port->device ? pool_printf(pool, "%04X", port->device) : "....");
}

static void put_ports(struct script *script, const struct edits *edits, bool reversed)
{
	put(script,
	    "\n"
	    "# Address, IDs, register, the bits to change, their new values and their old.\n"
	    "each_port() {\n");
	for_each_edit(edit, edits, EDIT_ACS)
	{
		uint16_t new = edit->value & edit->mask, old = edit->fn->acs.control & edit->mask;

		put(script, "\t\"$1\" %s %s %s %04x %04x %04x\n", edit->fn->id,
		    ids_pattern(script->pool, edit->fn), port_acs_register(edit->fn), edit->mask,
		    reversed ? old : new, reversed ? new : old);
	}
	put(script,
	    "}\n"
	    "\n"
	    "check() {\n"
	    "\tport=/sys/bus/pci/devices/$1\n"
	    "\tif ! grep -qsx \"PCI_ID=$2\" \"$port/uevent\" || ! grep -qx 'PCI_CLASS=604..' \"$port/uevent\"; then\n"
	    "\t\tfail \"$1 is not the port $2 that this script was written for\"\n"
	    "\tfi\n");
	if (!script->fix->keeps_isolation)
		put(script,
		    "\tif [ \"$action\" = %s ] && find \"$port/\" -name uevent -exec cat {} + 2>/dev/null |\n"
		    "\t\tgrep -qE '^DRIVER=.*(vfio|pci-stub|pciback)'; then\n"
		    "\t\tfail \"a device under $1 is held for a guest, and needs the redirect\"\n"
		    "\tfi\n",
		    reversed ? "undo" : "apply");
	put(script, "}\n");
}

static void put_setpci(struct script *script, bool reversed)
{
	put_head(script,
		 reversed ? "Puts ACS back as gpupeer-diagnose found it." :
			    "Changes ACS until the next boot. Run it while the GPUs are idle.");
	put_ports(script, &script->fix->edits, reversed);
	put(script,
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
	put_head(script,
		 "Changes ACS now, and installs a unit that does so after each boot and resume.");
	put(script, "\nhelper() {\n\tcat <<'END'\n");
	put_setpci(script, false);
	put(script,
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

/* A capture may not show every function that a selector of IDs would name. */
static void put_id_counts(struct script *script)
{
	const struct snapshot *snap = script->diag->snap;
	struct strings done = {};

	for_each_edit(edit, &script->fix->boot_edits, EDIT_ACS)
	{
		const char *selector = fix_ids_selector(script->pool, edit->fn);
		size_t count = 0;

		if (!strstr(script->fix->kernel_parameter, selector) ||
		    strings_has(&done, selector))
			continue;
		strings_add(script->pool, &done, selector);
		for_each(fn, snap->functions, snap->function_count)
			count += (*fn)->vendor == edit->fn->vendor &&
				 (*fn)->device == edit->fn->device;
		put(script,
		    "\t[ \"$(cat /sys/bus/pci/devices/*/uevent | grep -cx PCI_ID=%s)\" = %zu ] ||\n"
		    "\t\tfail \"%s names other ports here than it was meant to\"\n",
		    ids_pattern(script->pool, edit->fn), count, selector);
	}
}

/* The new pci= option stands in for those that were seen, and would undo any others. */
static void put_parameter_checks(struct script *script)
{
	struct strings values = cmdline_values(script->pool, &script->diag->snap->system, "pci=");

	put_ports(script, &script->fix->boot_edits, false);
	put(script, "\nif [ \"$action\" = apply ]; then\n\teach_port check\n");
	put_id_counts(script);
	put(script,
	    "\tcase $(uname -r)- in\n"
	    "\t%s)\n"
	    "\t\tfail \"this kernel may mishandle the option; use --fix systemd\" ;;\n"
	    "\tesac\n"
	    "\tseen='%s'\n"
	    "\tnow=$(tr ' ' '\\n' </proc/cmdline | tr -d '\"' | sed -n 's/^pci=//p' | xargs)\n"
	    "\tif [ \"$now\" != \"$seen\" ] && [ \"pci=${now##* }\" != '%s' ]; then\n"
	    "\t\tfail \"the pci= options in force are not those that this script was written for\"\n"
	    "\tfi\n"
	    "fi\n",
	    kernel_faulty_releases, strings_join(script->pool, &values, " "),
	    script->fix->kernel_parameter);
}

static void put_boot_head(struct script *script, const char *purpose)
{
	put_head(script, purpose);
	put(script, "options=\"%s\"\n", script->fix->boot_options);
	if (script->fix->kernel_parameter)
		put_parameter_checks(script);
}

/* GRUB_CMDLINE_LINUX_DEFAULT ends the command line, and of two options Linux heeds the later. */
static void put_grub(struct script *script)
{
	put_boot_head(script, "Adds kernel options to GRUB's settings, from the next boot on.");
	put(script,
	    "\n"
	    "grub=grub\n"
	    "[ ! -e /boot/grub2/grub.cfg ] || grub=grub2\n"
	    "if [ ! -e /boot/$grub/grub.cfg ] || ! grep -q BOOT_IMAGE= /proc/cmdline; then\n"
	    "\tfail \"GRUB did not boot this machine; give its boot loader the options $options\"\n"
	    "fi\n"
	    "line=\"GRUB_CMDLINE_LINUX_DEFAULT=\\\"\\$GRUB_CMDLINE_LINUX_DEFAULT $options\\\"\"\n"
	    "file=/etc/default/grub\n"
	    "[ ! -d $file.d ] || file=$file.d/zz-gpupeer.cfg\n"
	    "\n"
	    "if [ \"$action\" = undo ]; then\n"
	    "\tif grep -qsxF \"$line\" \"$file\"; then\n"
	    "\t\tsed -i \"$(grep -nxF \"$line\" \"$file\" | sed 's/:.*/d/')\" \"$file\"\n"
	    "\t\t[ -s \"$file\" ] || [ \"$file\" = /etc/default/grub ] || rm \"$file\"\n"
	    "\tfi\n"
	    "elif ! grep -qsxF \"$line\" \"$file\"; then\n"
	    "\t[ ! -s \"$file\" ] || [ -z \"$(tail -c 1 \"$file\")\" ] || echo >>\"$file\"\n"
	    "\tprintf '%%s\\n' \"$line\" >>\"$file\"\n"
	    "fi\n"
	    "$grub-mkconfig -o /boot/$grub/grub.cfg\n"
	    "[ \"$action\" = undo ] || grep -qF \"$options\" /boot/$grub/grub.cfg ||\n"
	    "\tfail \"grub.cfg did not take the options; run this with undo, and try --fix grubby\"\n");
}

/* The options in force that grubby drops for @option, which has the same name. */
static void add_replaced(struct script *script, const char *option, struct strings *names,
			 struct strings *old)
{
	struct pool *pool = script->pool;
	struct strings values;
	const char *name, *value;

	if (!option)
		return;
	name = pool_printf(pool, "%.*s", (int)strcspn(option, "="), option);
	values = cmdline_values(pool, &script->diag->snap->system, pool_printf(pool, "%s=", name));
	strings_add(pool, names, name);
	value = strings_join(pool, &values, ",");
	if (strchr(value, ';'))
		value = pool_printf(pool, "'%s'", value);
	if (values.count)
		strings_add(pool, old, pool_printf(pool, "%s=%s", name, value));
}

static void put_grubby(struct script *script)
{
	struct strings names = {}, old = {};

	add_replaced(script, script->fix->iommu_option, &names, &old);
	add_replaced(script, script->fix->kernel_parameter, &names, &old);
	put_boot_head(script, "Adds kernel options with grubby, from the next boot on.");
	put(script,
	    "\n"
	    "if [ \"$action\" = undo ]; then\n"
	    "\tgrubby --update-kernel=ALL --remove-args='%s'\n",
	    strings_join(script->pool, &names, " "));
	if (old.count)
		put(script, "\tgrubby --update-kernel=ALL --args=\"%s\"\n",
		    strings_join(script->pool, &old, " "));
	put(script, "else\n"
		    "\tgrubby --update-kernel=ALL --args=\"$options\"\n"
		    "fi\n");
}

/* No script is left to look like the whole fix when it is not. */
static void put_what_remains(struct script *script, enum fix_form form)
{
	const struct fix *fix = script->fix;
	bool boots = form == FORM_GRUB || form == FORM_GRUBBY;

	if (boots)
		put(script, "echo 'Reboot for this to take effect.'\n");
	if (form == FORM_UNDO)
		return;
	if (boots && !fix->kernel_parameter && fix->ports.count)
		put(script,
		    "[ \"$action\" = undo ] || echo 'Still to do: ACS, with --fix systemd.'\n");
	if (!boots && fix->iommu_option)
		put(script,
		    "[ \"$action\" = undo ] || echo 'Still to do: boot with %s, as --fix grub or grubby does.'\n",
		    fix->iommu_option);
	for_each(command, fix->adapter_commands.item, fix->adapter_commands.count)
		put(script,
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
		put_grub(&script);
	else if (form == FORM_GRUBBY)
		put_grubby(&script);
	else if (form == FORM_SYSTEMD)
		put_systemd(&script);
	else
		put_setpci(&script, form == FORM_UNDO);
	put_what_remains(&script, form);
	return strings_join(&diag->pool, &script.parts, "");
}
