// SPDX-License-Identifier: MIT
#include "decode/platform.h"

#define SUBDEVICE_QEMU 0x1100

/* A virtio device is not among them: a DPU presents those to its bare-metal host. */
static bool is_emulated(const struct function *fn)
{
	static const struct {
		uint16_t vendor, device; /* 0 is any device */
	} ids[] = {
		{ VENDOR_QEMU },	  { VENDOR_VMWARE },
		{ VENDOR_XEN },		  { 0x80ee }, /* VirtualBox */
		{ 0x1234, 0x1111 },		      /* QEMU's display */
		{ 0x1414, 0x5353 },		      /* Hyper-V's display */
		{ VENDOR_INTEL, 0x0d57 }, /* Cloud Hypervisor's and Firecracker's host bridge */
		{ VENDOR_INTEL, 0x1237 }, /* 440FX and 440BX, which are older than PCI Express */
		{ VENDOR_INTEL, 0x7190 }, { VENDOR_INTEL, 0x7192 },
	};
	static const char *const names[] = { "440FX", "440BX", "Hyper-V", "VirtualBox" };

	for_each(id, ids, ARRAY_SIZE(ids))
		if (fn->vendor == id->vendor && (!id->device || fn->device == id->device))
			return true;
	for_each(name, names, ARRAY_SIZE(names))
		if (fn->name && strstr(fn->name, *name))
			return true;
	/* QEMU marks the chipset that it plays. */
	return fn->subvendor == VENDOR_VIRTIO && fn->subdevice == SUBDEVICE_QEMU &&
	       fn->vendor != VENDOR_VIRTIO;
}

bool platform_is_emulated(const struct snapshot *snap)
{
	for_each(fn, snap->functions, snap->function_count)
		if (is_emulated(*fn))
			return true;
	return false;
}

static bool is_grace_port(uint16_t device)
{
	/* Grace, and Vera after it. */
	return (device >= 0x22b1 && device <= 0x22b9) || (device >= 0x2f95 && device <= 0x2f98);
}

enum cpu_vendor platform_cpu_of(const struct function *fn)
{
	/* QEMU can play this one root port of Intel's X58. */
	if (fn->device == 0x3420 || (fn->name && strstr(fn->name, "X58")))
		return CPU_UNKNOWN;
	switch (fn->vendor) {
	case VENDOR_INTEL:
		return CPU_INTEL;
	case VENDOR_AMD:
		return CPU_AMD;
	case VENDOR_NVIDIA:
		return is_grace_port(fn->device) ? CPU_GRACE : CPU_UNKNOWN;
	default:
		return CPU_UNKNOWN;
	}
}

enum cpu_vendor platform_cpu_named(const char *text)
{
	size_t length = strcspn(text, "\n");

	if (memmem(text, length, "Intel", strlen("Intel")))
		return CPU_INTEL;
	return memmem(text, length, "AMD", strlen("AMD")) ? CPU_AMD : CPU_UNKNOWN;
}

enum iommu_mode platform_iommu_named(const char *type)
{
	if (streq(type, "identity"))
		return IOMMU_IDENTITY;
	if (streq(type, "DMA") || streq(type, "DMA-FQ"))
		return IOMMU_TRANSLATING;
	if (streq(type, "unmanaged") || streq(type, "blocked") || streq(type, "unknown"))
		return IOMMU_ACTIVE;
	return IOMMU_UNKNOWN;
}

/* VFIO gives a device a domain of its own, whatever the default is. */
enum iommu_mode platform_iommu_of(const struct function *fn, enum iommu_mode mode)
{
	return !mode || function_is_on_vfio(fn) ? IOMMU_ACTIVE : mode;
}

/* AMD's chipsets are switches. Intel's show their ports on bus 00, as devices 1a to 1d. */
bool platform_is_chipset(const struct function *fn)
{
	if (!fn->secondary.known)
		return false;
	if (fn->vendor == VENDOR_AMD)
		return (fn->device >= 0x43b0 && fn->device <= 0x43ff) || fn->device == 0x57ad;
	return fn->vendor == VENDOR_INTEL && !fn->address.domain && !fn->address.bus &&
	       fn->address.device >= 0x1a && fn->address.device <= 0x1d;
}
