// SPDX-License-Identifier: MIT
/*
 * The part of the fix that lasts: pci=disable_acs_redir=, and how a boot loader must be given it.
 */
#include <ctype.h>

#include "route/cmdline.h"
#include "fix/fix.h"
#include "route/names.h"
#include "route/route.h"
#include "base/text.h"

#define CMDLINE_MAX 2047 /* COMMAND_LINE_SIZE on x86 and arm64, less the NUL */

/* Bridges with a device somewhere below them: the only ones that packets come up through. */
static struct ports occupied_ports(struct diagnosis *diag)
{
	struct ports occupied = {};

	for_each(fn, diag->snap->functions, diag->snap->function_count)
		if ((*fn)->relevant && !(*fn)->secondary.known)
			for_each_hop(hop, (*fn)->parent)
				ports_add(&diag->pool, &occupied, hop);
	return occupied;
}

/*
 * Newer kernels, 6.12.y among them, put a named port's other bits back as the firmware left them.
 * Where it was Linux that set UpstreamFwd, the parameter therefore drops it.
 */
static bool loses_forwarding_above(const struct diagnosis *diag, const struct ports *named,
				   const struct function *port)
{
	for_each_hop(hop, port->parent)
		if (ports_has(named, hop) && acs_has(hop, ACS_UF) &&
		    port_acs_is_linuxs(diag->snap, hop) != TRI_NO)
			return true;
	return false;
}

/* The worst route from the devices under @port to those under the other ports of its switch. */
static enum route_kind route_to_neighbours(const struct ports *occupied,
					   const struct function *port)
{
	enum route_kind worst = ROUTE_DIRECT;

	for_each(other, occupied->item, occupied->count) {
		enum route_kind request;

		if (*other == port || (*other)->parent != port->parent)
			continue;
		request = route_request(port, *other).kind;
		if (request == ROUTE_REDIRECTED || route_completion(port).kind == ROUTE_REDIRECTED)
			return ROUTE_REDIRECTED;
		if (request == ROUTE_UNKNOWN)
			worst = ROUTE_UNKNOWN;
	}
	return worst;
}

/*
 * Adds to @named each port below whose redirect would no longer be forwarded, and returns them.
 * Ports come in address order, so one that is added is seen by those under it.
 */
static struct ports extend(struct diagnosis *diag, struct ports *named, struct ports *unreadable)
{
	struct ports occupied = occupied_ports(diag), added = {};

	for_each(each, occupied.item, occupied.count) {
		const struct function *port = *each;
		enum route_kind kind;

		if (port->type != PORT_DOWNSTREAM || ports_has(named, port) ||
		    !loses_forwarding_above(diag, named, port))
			continue;
		kind = route_to_neighbours(&occupied, port);
		if (kind == ROUTE_UNKNOWN)
			ports_add(&diag->pool, unreadable, port);
		if (kind == ROUTE_REDIRECTED) {
			ports_add(&diag->pool, named, port);
			ports_add(&diag->pool, &added, port);
		}
	}
	return added;
}

/* Letters, digits and the marks that Linux's own pci= options have, none of which a shell acts on.
 */
static bool is_printable(const char *option)
{
	for (; *option; option++)
		if (!isalnum((unsigned char)*option) && !strchr("_-=@:;./+", *option))
			return false;
	return true;
}

/* grubby replaces a whole pci= option, so every other part of it must be carried over. */
static struct strings other_options(struct diagnosis *diag)
{
	struct strings options = cmdline_pci_options(&diag->pool, &diag->snap->system), others = {};

	for_each(option, options.item, options.count)
		if (!text_after(*option, "disable_acs_redir="))
			*pool_push(&diag->pool, others.item, others.count) = *option;
	return others;
}

static const char *merged_value(struct diagnosis *diag, const struct ports *named)
{
	struct pool *pool = &diag->pool;
	struct selectors selectors = cmdline_redirect_selectors(pool, &diag->snap->system);
	struct strings options = other_options(diag), parts = {};

	for_each(port, named->item, named->count)
		if (!selectors_match(pool, &selectors, *port))
			strings_add(pool, &selectors.valid, selector_of(pool, *port));
	strings_add(pool, &parts,
		    pool_printf(pool, "disable_acs_redir=%s",
				strings_join(pool, &selectors.valid, ";")));
	for_each(option, options.item, options.count)
		*pool_push(pool, parts.item, parts.count) = *option;
	return strings_join(pool, &parts, ",");
}

/* The line as it would be with its pci= options replaced by one with @value. */
static size_t length_with(struct diagnosis *diag, const char *value)
{
	struct strings old = cmdline_pci_options(&diag->pool, &diag->snap->system);
	size_t length =
		diag->snap->system.cmdline_length + strlen(" pci= iommu=pt") + strlen(value);
	size_t replaced = strlen(strings_join(&diag->pool, &old, ","));

	return length > replaced ? length - replaced : 0;
}

static const char *why_withheld(struct diagnosis *diag, const struct ports *named,
				const struct ports *unreadable, const char *value)
{
	struct pool *pool = &diag->pool;
	struct selectors configured = cmdline_config_acs_selectors(pool, &diag->snap->system);

	struct strings others = other_options(diag);

	for_each(option, others.item, others.count)
		if (!is_printable(*option))
			return "No kernel parameter is offered: the pci= option in force has characters that no option of Linux's has, and they cannot be carried over safely. Mend it, and run this again.";
	if (unreadable->count)
		return pool_printf(
			pool,
			"No kernel parameter is offered: it can drop upstream forwarding, and the "
			"ACS of %s below is unreadable. Run this as root.",
			ports_phrase(pool, unreadable));
	for_each(port, named->item, named->count)
		if (selectors_match(pool, &configured, *port))
			return "No kernel parameter is offered: pci=config_acs= names these ports "
			       "and would override it. Give them the flags x0100x1 there.";
	if (length_with(diag, value) > CMDLINE_MAX)
		return "No kernel parameter is offered: with these ports the command line would "
		       "pass the kernel's 2048 bytes. Use the firmware setting, or setpci at each "
		       "boot.";
	return NULL;
}

static const char *caveat(struct diagnosis *diag, const struct ports *added)
{
	const struct system *system = &diag->snap->system;
	struct pool *pool = &diag->pool;
	struct strings ids = ports_ids(pool, added), sentences = {};

	if (added->count)
		strings_add(pool, &sentences,
			    pool_printf(pool,
					"It also names %s: it can drop the upstream forwarding "
					"that their redirect depends on.",
					name_list(pool, &ids)));
	if (!system->cmdline)
		strings_add(pool, &sentences, "Merge it with any pci= option in /proc/cmdline.");
	else if (cmdline_pci_options(pool, system).count)
		strings_add(pool, &sentences,
			    "It includes the pci= options in force; remove those from the boot "
			    "loader's settings.");
	return sentences.count ? strings_join(pool, &sentences, " ") : NULL;
}

void fix_add_parameter(struct diagnosis *diag, struct fix *fix, const struct ports *ports,
		       const char *iommu_option)
{
	struct pool *pool = &diag->pool;
	struct ports named = {}, unreadable = {}, added;
	const char *first = iommu_option ? pool_printf(pool, "%s ", iommu_option) : "";
	const char *value, *quoted;

	for_each(port, ports->item, ports->count)
		ports_add(pool, &named, *port);
	added = extend(diag, &named, &unreadable);
	value = merged_value(diag, &named);
	fix->parameter_caveat = why_withheld(diag, &named, &unreadable, value);
	if (fix->parameter_caveat)
		return;

	fix->parameter_caveat = caveat(diag, &added);
	fix->parameter_ports = ports_ids(pool, &named);
	fix->kernel_parameter = pool_printf(pool, "pci=%s", value);
	/*
	 * GRUB ends a command at a bare ';'. Single quotes after the '=' survive the shell that
	 * reads /etc/default/grub, and grubby still knows the option by its name.
	 */
	quoted = pool_printf(pool, "%spci='%s'", first, value);
	fix->grub = pool_printf(pool, "GRUB_CMDLINE_LINUX=\"$GRUB_CMDLINE_LINUX %s\"", quoted);
	fix->grubby = pool_printf(pool, "grubby --update-kernel=ALL --args=\"%s\"", quoted);
}
