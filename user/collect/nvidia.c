// SPDX-License-Identifier: MIT
/* Settings of NVIDIA's software that change which pairs use P2P. None is asked of a GPU. */
#include <libkmod.h>
#include <pwd.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/text.h"
#include "collect/file.h"
#include "collect/sources.h"
#include "decode/registry.h"

static void read_driver(struct system *system, struct pool *pool)
{
	struct contents contents;
	char *lines;

	system->driver_version =
		text_keep(pool, file_read(&contents, "/sys/module/nvidia/version"), TEXT_MAX);
	if (file_exists("/sys/module/kernel")) {
		system->peermem = tri_of(file_exists("/sys/module/nvidia_peermem") ||
					 file_exists("/sys/module/nv_peer_mem"));
		system->nvidia_fs = tri_of(file_exists("/sys/module/nvidia_fs"));
	}

	lines = file_read(&contents, "/proc/driver/nvidia/params");
	while (lines)
		registry_read_parameter(system, pool, strsep(&lines, "\n"));
}

/* modprobe.d and the kernel command line. */
static void read_configuration(struct system *system, struct pool *pool)
{
	struct kmod_ctx *kmod = kmod_new(NULL, NULL);
	struct kmod_config_iter *options = kmod ? kmod_config_get_options(kmod) : NULL;

	system->registry_configured = "";
	while (options && kmod_config_iter_next(options))
		registry_read_options(system, pool, kmod_config_iter_get_key(options),
				      kmod_config_iter_get_value(options));
	if (options)
		kmod_config_iter_free_iter(options);
	kmod_unref(kmod);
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
	if (!value)
		value = nccl_file_value(pool, own, name);
	if (!value)
		value = nccl_file_value(pool, "/etc/nccl.conf", name);
	return value;
}

void nvidia_collect(struct system *system, struct pool *pool)
{
	read_driver(system, pool);
	read_configuration(system, pool);
	system->nccl_p2p_disable = nccl_value(pool, "NCCL_P2P_DISABLE");
	system->nccl_p2p_level = nccl_value(pool, "NCCL_P2P_LEVEL");
}
