// SPDX-License-Identifier: MIT
/* Settings of NVIDIA's software that change which pairs use P2P. None is asked of a GPU. */
#include <libkmod.h>
#include <pwd.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "collect/file.h"
#include "collect/sources.h"
#include "model/text.h"

/* The value at @text, which may be NULL: in double quotes, or up to a space. */
static const char *keep_value(struct pool *pool, const char *text)
{
	if (text && *text == '"')
		return text_keep(pool, text + 1, strcspn(text + 1, "\"\n"));
	return text ? text_keep(pool, text, strcspn(text, " \t\"\n")) : NULL;
}

/* The overrides for every GPU, then those for single ones. Either may be NULL. */
static const char *join_registry(struct pool *pool, const char *all, const char *single)
{
	if (!single || !*single)
		return all ?: "";
	if (!all || !*all)
		return single;
	return text_keep(pool, pool_printf(pool, "%s;%s", all, single), TEXT_MAX);
}

static void read_driver(struct system *system, struct pool *pool)
{
	struct contents contents;
	const char *text;
	struct opt remaps;

	system->driver_version =
		keep_value(pool, file_read(&contents, "/sys/module/nvidia/version"));
	if (file_exists("/sys/module/kernel"))
		system->peermem = tri_of(file_exists("/sys/module/nvidia_peermem") ||
					 file_exists("/sys/module/nv_peer_mem"));

	text = file_read(&contents, "/proc/driver/nvidia/params");
	remaps = number_of(value_after(text, "DmaRemapPeerMmio: "));
	if (remaps.known)
		system->remaps_peer_mmio = tri_of(remaps.value);
	/* The container toolkit and gVisor may show this file with lines left out. */
	if (value_after(text, "RegistryDwords: "))
		system->registry = join_registry(
			pool, keep_value(pool, value_after(text, "RegistryDwords: ")),
			keep_value(pool, value_after(text, "RegistryDwordsPerDevice: ")));
}

/* As the kernel reads a module's options, the last of a name wins. */
static void find_option(struct pool *pool, const char *options, const char *key, const char **value)
{
	for (const char *at = options; (at = strstr(at, key)); at += strlen(key))
		*value = keep_value(pool, at + strlen(key));
}

/* modprobe.d and the kernel command line. Debian calls the module nvidia-current, and so on. */
static const char *configured_registry(struct pool *pool)
{
	struct kmod_ctx *kmod = kmod_new(NULL, NULL);
	struct kmod_config_iter *options = kmod ? kmod_config_get_options(kmod) : NULL;
	const char *all = NULL, *single = NULL;

	while (options && kmod_config_iter_next(options)) {
		const char *text = kmod_config_iter_get_value(options);

		if (strncmp(kmod_config_iter_get_key(options), "nvidia", strlen("nvidia")) != 0)
			continue;
		find_option(pool, text, "NVreg_RegistryDwords=", &all);
		find_option(pool, text, "NVreg_RegistryDwordsPerDevice=", &single);
	}
	if (options)
		kmod_config_iter_free_iter(options);
	kmod_unref(kmod);
	return join_registry(pool, all, single);
}

/* NCCL takes a line as it stands, spaces and all, and keeps the first value that it meets. */
static const char *nccl_file_value(struct pool *pool, const char *path, const char *name)
{
	FILE *file = fopen(path, "re");
	const char *value = NULL;
	char line[TEXT_MAX];

	if (!file)
		return NULL;
	while (!value && fgets(line, sizeof(line), file)) {
		const char *rest = value_after(line, name);

		if (rest && *rest == '=')
			value = text_keep(pool, rest + 1, strcspn(rest + 1, "\r\n"));
	}
	fclose(file);
	return value;
}

/* In NCCL's own order: the environment, the user's file, the machine's. */
static const char *nccl_value(struct pool *pool, const char *name)
{
	const char *value = text_keep(pool, getenv(name), TEXT_MAX);
	const char *own = getenv("NCCL_CONF_FILE");

	if (!own || !*own) {
		const struct passwd *user = getpwuid(getuid());

		own = user ? pool_printf(pool, "%s/.nccl.conf", user->pw_dir) : "";
	}
	return value					?:
		       nccl_file_value(pool, own, name) ?:
		       nccl_file_value(pool, "/etc/nccl.conf", name);
}

void nvidia_collect(struct system *system, struct pool *pool)
{
	read_driver(system, pool);
	system->registry_configured = configured_registry(pool);
	system->nccl_p2p_disable = nccl_value(pool, "NCCL_P2P_DISABLE");
	system->nccl_p2p_level = nccl_value(pool, "NCCL_P2P_LEVEL");
}
