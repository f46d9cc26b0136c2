// SPDX-License-Identifier: MIT
#include <stdlib.h>
#include <strings.h>

#include "base/text.h"
#include "decode/registry.h"

/* Adds the value at @text, which is in quotes or ends at a space, unless @registry has it. */
static void append(const char **registry, struct pool *pool, const char *text)
{
	bool quoted = *text == '"' || *text == '\'';
	const char *known = *registry ? *registry : "";
	size_t length;

	text += quoted;
	length = strcspn(text, quoted ? "\"'\n" : " \t\"\n");
	if (!*known)
		*registry = text_keep(pool, text, length);
	else if (strlen(known) + length < TEXT_MAX && !memmem(known, strlen(known), text, length))
		*registry = pool_printf(pool, "%s;%s", known, text_keep(pool, text, length));
}

bool registry_read_parameter(struct system *system, struct pool *pool, const char *line)
{
	const char *remaps = text_after(line, "DmaRemapPeerMmio: ");
	const char *keys = text_after(line, "RegistryDwords: ");

	if (!keys)
		keys = text_after(line, "RegistryDwordsPerDevice: ");
	if (keys)
		append(&system->registry, pool, keys);
	if (remaps && (*remaps == '0' || *remaps == '1'))
		system->remaps_peer_mmio = tri_of(*remaps == '1');
	return keys || remaps;
}

bool registry_read_options(struct system *system, struct pool *pool, const char *module,
			   const char *options)
{
	static const char shared[] = "NVreg_RegistryDwords", each[] = "PerDevice=";
	const char **registry = &system->registry_configured;

	/* Debian calls the module nvidia-current, and so on. */
	if (!text_after(module, "nvidia"))
		return false;
	for (const char *at = options; (at = strstr(at, shared));) {
		const char *devices = *registry ? strstr(*registry, "pci=") : NULL;

		at += strlen(shared);
		if (text_after(at, each))
			append(registry, pool, text_after(at, each));
		if (*at != '=')
			continue;
		/*
		 * The kernel keeps the last value of a parameter. Those for one device name it
		 * first.
		 */
		*registry = NULL;
		append(registry, pool, at + 1);
		if (devices)
			append(registry, pool, devices);
	}
	return true;
}

void registry_read_cmdline(struct system *system, struct pool *pool, const char *cmdline)
{
	char option[TEXT_MAX];

	while (*(cmdline += strspn(cmdline, " "))) {
		size_t length = 0;

		for (bool quoted = false; *cmdline && (quoted || *cmdline != ' '); cmdline++) {
			quoted ^= *cmdline == '"';
			if (length < sizeof(option) - 1)
				option[length++] = *cmdline;
		}
		option[length] = '\0';
		registry_read_options(system, pool, option + (*option == '"'), option);
	}
}

struct opt registry_value(const char *registry, const char *key)
{
	size_t length = strlen(key);

	for (const char *at = registry; at; at = strchr(at, ';')) {
		at += strspn(at, "; ");
		if (strncasecmp(at, key, length) == 0 && at[length] == '=')
			return opt_of(strtoul(at + length + 1, NULL, 0));
	}
	return (struct opt){};
}

/* Bits 1:0 are for reads and 5:4 for writes. Once the key is set, any value but 1 refuses. */
enum tri registry_forces_p2p(const struct system *system)
{
	struct opt force = registry_value(system->registry, "ForceP2P");

	return force.known ? tri_of((force.value & 0x33) == 0x11) : TRI_UNKNOWN;
}

/* The driver gives BAR1 to Linux's P2PDMA only if it is mapped whole, and not write-combined. */
bool registry_enables_p2pdma(const struct system *system)
{
	return registry_value(system->registry, "RMForceStaticBar1").value &&
	       registry_value(system->registry, "RmForceDisableIomapWC").value;
}
