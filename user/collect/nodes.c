// SPDX-License-Identifier: MIT
/* Which GPUs' device nodes are withheld from this process. Opening one would wake its GPU. */
#include <errno.h>
#include <fcntl.h>
#include <mntent.h>
#include <stdio.h>
#include <unistd.h>

#include "collect/file.h"
#include "collect/sources.h"

#define INFORMATION "/proc/driver/nvidia/gpus/%s/information" /* reading it wakes the GPU too */

/* On the host's own /dev, a missing node proves nothing: the driver's libraries make it. */
static bool has_private_dev(void)
{
	FILE *mounts = setmntent("/proc/self/mounts", "re");
	const struct mntent *mount;
	bool is_private = false;

	if (!mounts)
		return false;
	while ((mount = getmntent(mounts)))
		if (streq(mount->mnt_dir, "/dev"))
			is_private = !streq(mount->mnt_type, "devtmpfs");
	endmntent(mounts);
	return is_private;
}

static bool is_withheld(const struct gpu *gpu, bool private_dev, bool may_wake)
{
	struct contents information;
	char node[sizeof("/dev/nvidia4294967295")];
	const char *minor;

	/* The container toolkit leaves this out along with the node. */
	if (!file_exists(INFORMATION, gpu->id))
		return private_dev;
	if ((gpu->fn->asleep && !may_wake) || !file_read(&information, INFORMATION, gpu->id))
		return false;
	minor = value_after(information.text, "Device Minor:");
	if (!minor)
		return false;
	snprintf(node, sizeof(node), "/dev/nvidia%u",
		 number_of(minor + strspn(minor, " \t")).value);
	if (faccessat(AT_FDCWD, node, R_OK | W_OK, AT_EACCESS) == 0)
		return false;
	/* A cgroup refuses with EPERM. Schedulers that change the node's owner give EACCES. */
	return errno == ENOENT ? private_dev : errno == EPERM || errno == EACCES;
}

void nodes_collect(struct snapshot *snap)
{
	bool private_dev = has_private_dev();

	for_each(gpu, snap->gpus, snap->gpu_count)
		if (streq((*gpu)->fn->driver, "nvidia") &&
		    is_withheld(*gpu, private_dev, snap->session.depth != DEPTH_PASSIVE))
			(*gpu)->hidden_by = HIDING_DEVICE_NODE;
}
