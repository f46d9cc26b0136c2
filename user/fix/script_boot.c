// SPDX-License-Identifier: MIT
/* The scripts that give a boot loader kernel options. */
#include "fix/script.h"
#include "route/cmdline.h"
#include "route/kernel.h"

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
		script_put(
			script,
			"\t[ \"$(cat /sys/bus/pci/devices/*/uevent | grep -cx PCI_ID=%s)\" = %zu ] ||\n"
			"\t\tfail \"%s names other ports here than it was meant to\"\n",
			script_ids_pattern(script->pool, edit->fn), count, selector);
	}
}

/* The new pci= option stands in for those that were seen, and would undo any others. */
static void put_parameter_checks(struct script *script)
{
	struct strings values = cmdline_values(script->pool, &script->diag->snap->system, "pci=");

	script_put_ports(script, &script->fix->boot_edits, false);
	script_put(script, "\nif [ \"$action\" = apply ]; then\n\teach_port check\n");
	put_id_counts(script);
	script_put(
		script,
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
	script_put_head(script, purpose);
	script_put(script, "options=\"%s\"\n", script->fix->boot_options);
	if (script->fix->kernel_parameter)
		put_parameter_checks(script);
}

/* GRUB_CMDLINE_LINUX_DEFAULT ends the command line, and of two options Linux heeds the later. */
void script_put_grub(struct script *script)
{
	put_boot_head(script, "Adds kernel options to GRUB's settings, from the next boot on.");
	script_put(
		script,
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

void script_put_grubby(struct script *script)
{
	struct strings names = {}, old = {};

	add_replaced(script, script->fix->iommu_option, &names, &old);
	add_replaced(script, script->fix->kernel_parameter, &names, &old);
	put_boot_head(script, "Adds kernel options with grubby, from the next boot on.");
	script_put(script,
		   "\n"
		   "if [ \"$action\" = undo ]; then\n"
		   "\tgrubby --update-kernel=ALL --remove-args='%s'\n",
		   strings_join(script->pool, &names, " "));
	if (old.count)
		script_put(script, "\tgrubby --update-kernel=ALL --args=\"%s\"\n",
			   strings_join(script->pool, &old, " "));
	script_put(script, "else\n"
			   "\tgrubby --update-kernel=ALL --args=\"$options\"\n"
			   "fi\n");
}
