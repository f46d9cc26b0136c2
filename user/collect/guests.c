// SPDX-License-Identifier: MIT
/* Signs that the machine hosts guests, or is set up to, and the IOMMU groups that part them. */
#include <libkmod.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>

#include "collect/file.h"
#include "collect/sources.h"

static bool modprobe_gives_vfio_ids(void)
{
	struct kmod_ctx *kmod = kmod_new(NULL, NULL);
	struct kmod_config_iter *options = kmod ? kmod_config_get_options(kmod) : NULL;
	bool found = false;

	while (options && kmod_config_iter_next(options))
		found |= streq(kmod_config_iter_get_key(options), "vfio_pci") &&
			 strstr(kmod_config_iter_get_value(options), "ids=");
	kmod_config_iter_free_iter(options);
	kmod_unref(kmod);
	return found;
}

static struct opt group_of(const struct function *fn)
{
	char link[PATH_MAX], group[PATH_MAX];

	snprintf(link, sizeof(link), PCI_DEVICE "/iommu_group", fn->id);
	return number_of(realpath(link, group) ? strrchr(group, '/') + 1 : NULL);
}

void guests_collect(struct snapshot *snap)
{
	struct system *system = &snap->system;
	struct contents contents;
	const char *text;

	/*
	 * Only a module that was loaded has this file. One that is built in is a sign of nothing.
	 */
	if (file_exists("/sys/module/vfio_pci/initstate") || modprobe_gives_vfio_ids())
		system->vfio = TRI_YES;
	text = file_read(&contents, "/sys/module/kvm_amd/parameters/sev_snp");
	if (text)
		system->sev_snp = tri_of(streq(text, "Y"));

	for_each(each, snap->functions, snap->function_count) {
		struct function *fn = *each;

		fn->iommu_group = group_of(fn);
		fn->mediated = file_exists(PCI_DEVICE "/mdev_supported_types", fn->id);
		text = file_read(&contents, PCI_DEVICE "/driver_override", fn->id);
		if (text && strstr(text, "vfio"))
			system->vfio = TRI_YES;
	}
}
