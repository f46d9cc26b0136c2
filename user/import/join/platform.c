// SPDX-License-Identifier: MIT
#include "import/join/functions.h"
#include "import/names.h"
#include "import/join/platform.h"

static bool is_emulated(const struct function *fn)
{
	static const struct {
		uint16_t vendor, device; /* 0 is any device */
	} ids[] = {
		{ VENDOR_QEMU },
		{ VENDOR_VIRTIO },
		{ VENDOR_VMWARE },
		{ VENDOR_XEN },
		{ 0x80ee },		  /* VirtualBox */
		{ 0x1234, 0x1111 },	  /* QEMU's display */
		{ 0x1414, 0x5353 },	  /* Hyper-V's display */
		{ VENDOR_INTEL, 0x0d57 }, /* Cloud Hypervisor's and Firecracker's host bridge */
		{ VENDOR_INTEL, 0x1237 }, /* 440FX and 440BX, which are older than PCI Express */
		{ VENDOR_INTEL, 0x7190 },
		{ VENDOR_INTEL, 0x7192 },
	};
	static const char *const names[] = { "440FX", "440BX", "Hyper-V", "VirtualBox" };

	for_each(id, ids, ARRAY_SIZE(ids))
		if (fn->vendor == id->vendor && (!id->device || fn->device == id->device))
			return true;
	for_each(name, names, ARRAY_SIZE(names))
		if (fn->name && strstr(fn->name, *name))
			return true;
	return fn->subvendor == VENDOR_VIRTIO;
}

/* The CPU that a root port is part of. */
static enum cpu_vendor cpu_of(const struct function *fn)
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
		return fn->device >= 0x22b1 && fn->device <= 0x22b9 ? CPU_GRACE : CPU_UNKNOWN;
	default:
		return CPU_UNKNOWN;
	}
}

static void infer_machine(struct snapshot *snap)
{
	struct system *system = &snap->system;

	for_each(fn, snap->functions, snap->function_count)
		if (is_emulated(*fn))
			system->guest = TRI_YES;
	if (system->guest == TRI_YES)
		return;
	for_each(each, snap->functions, snap->function_count) {
		const struct function *fn = *each;
		bool is_port = fn->type == PORT_ROOT && fn->secondary.value;

		/* A tree names no bridge, but the first function of bus 00 is the CPU's too. */
		if (is_port || address_key(fn->address) == 0)
			system->cpu = system->cpu ?: cpu_of(fn);
		/* No hypervisor shows its guest a CPU's own root port above a GPU. */
		if (is_port && fn->relevant && cpu_of(fn) && (fn->device || fn->name))
			system->guest = TRI_NO;
	}
}

/* The value of the last @option on the command line that is one of @a and @b; else NULL. */
static const char *last_choice(const char *cmdline, const char *option, const char *a,
			       const char *b)
{
	const char *choice = NULL;

	for (const char *word = cmdline; word; word = scan_word(word)) {
		for (const char *value = scan_text(word, option); value;) {
			size_t length = strcspn(value, ", ");

			if (scan_text(value, a) == value + length)
				choice = a;
			else if (scan_text(value, b) == value + length)
				choice = b;
			value = scan_text(value + length, ",");
		}
	}
	return choice;
}

/* Only on x86, where the IOMMU's driver cannot be a module that loads later. */
static bool is_switched_off(const struct system *system, const struct boot *boot)
{
	const char *own = system->cpu == CPU_INTEL ? "intel_iommu=" : "amd_iommu=";

	if (system->cpu != CPU_INTEL && system->cpu != CPU_AMD)
		return false;
	if (boot->finished && !boot->has_groups)
		return true;
	return streq(last_choice(system->cmdline, "iommu=", "off", "on"), "off") ||
	       streq(last_choice(system->cmdline, own, "off", "on"), "off");
}

/* Of a device that has a group. With no word on it, the kernel's build decides. */
static enum iommu_mode default_mode(const struct import *import)
{
	const char *cmdline = import->snap->system.cmdline;
	const char *choice = last_choice(cmdline, "iommu.passthrough=", "1", "0") ?:
				     last_choice(cmdline, "iommu=", "pt", "nopt");

	if (import->boot.default_domain)
		return import->boot.default_domain;
	if (!choice)
		return IOMMU_ACTIVE;
	return streq(choice, "1") || streq(choice, "pt") ? IOMMU_IDENTITY : IOMMU_TRANSLATING;
}

/* A GPU that only the driver's tools showed needs a function to hold its IOMMU mode. */
static void add_gpu_functions(struct import *import)
{
	struct snapshot *snap = import->snap;

	for_each(gpu, snap->gpus, snap->gpu_count) {
		struct function *fn;

		if ((*gpu)->fn || !(*gpu)->has_address ||
		    !(import->boot.iommu_on || functions_origin(import, (*gpu)->address)->grouped))
			continue;
		fn = snapshot_function(snap, (*gpu)->address);
		if (fn) {
			fn->vendor = VENDOR_NVIDIA;
			fn->class = CLASS_3D;
		}
	}
}

static void infer_iommu(struct import *import)
{
	struct snapshot *snap = import->snap;
	enum iommu_mode mode = default_mode(import);
	bool off = is_switched_off(&snap->system, &import->boot);

	add_gpu_functions(import);
	for_each(each, snap->functions, snap->function_count) {
		struct function *fn = *each;

		if (fn->iommu != IOMMU_UNKNOWN && fn->iommu != IOMMU_ACTIVE)
			continue;
		/* VFIO gives a device a domain of its own, whatever the default is. */
		if (fn->iommu || import->boot.iommu_on ||
		    functions_origin(import, fn->address)->grouped)
			fn->iommu = scan_until(fn->driver, "vfio") ? IOMMU_ACTIVE : mode;
		else if (off)
			fn->iommu = IOMMU_OFF;
	}
}

void platform_infer(struct import *import)
{
	struct snapshot *snap = import->snap;

	if (!snap->system.cmdline && *import->boot.logged_cmdline)
		system_keep_cmdline(&snap->system, &snap->pool, import->boot.logged_cmdline);
	infer_machine(snap);
	infer_iommu(import);
}
