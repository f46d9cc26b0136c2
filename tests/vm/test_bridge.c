// SPDX-License-Identifier: GPL-2.0-only
/*
 * For tests only: host bridges whose configuration space comes from a file.
 *
 * QEMU has no switch port with ACS. With this module Linux enumerates a captured or modelled
 * machine as if it were hardware, so lspci, setpci, hot removal, power management and the pci=
 * options all act on it. tests/vm/image.py writes the file. The module cannot be unloaded.
 */
#include <linux/firmware.h>
#include <linux/module.h>
#include <linux/pci.h>
#include <linux/vmalloc.h>
#include <linux/xarray.h>

#define IMAGE "test_bridge.bin"

struct function {
	__le16 domain;
	u8 bus, devfn;
	u8 on_root_bus;
	u8 last_bus; /* of its host bridge, if it is on a root bus */
	s8 node;
	u8 padding; /* an xarray holds only aligned pointers */
	u8 config[PCI_CFG_SPACE_EXP_SIZE];
	u8 writable[PCI_CFG_SPACE_EXP_SIZE];
};

/* Nothing is behind the windows, so they stay out of the kernel's own resource trees. */
struct host {
#ifdef CONFIG_X86
	struct pci_sysdata sysdata;
#endif
	struct resource buses, io, memory;
};

static DEFINE_XARRAY(functions);

static unsigned short first_domain;
module_param(first_domain, ushort, 0444);
MODULE_PARM_DESC(first_domain, "Added to each domain, to keep clear of the guest's own");

static int dead_bus = -1;
module_param(dead_bus, int, 0644);
MODULE_PARM_DESC(dead_bus, "A bus whose functions have stopped answering");

static char *driver;
module_param(driver, charp, 0444);
MODULE_PARM_DESC(driver, "The name of a driver to register, which does nothing");

/* The PCI core's lock is not taken on x86, hence one of our own. */
static DEFINE_RAW_SPINLOCK(config_lock);
static unsigned long reads, writes;
module_param(reads, ulong, 0444);
MODULE_PARM_DESC(reads, "Configuration reads so far");
module_param(writes, ulong, 0444);
MODULE_PARM_DESC(writes, "Configuration writes so far");

static unsigned long key_of(int domain, u8 bus, u8 devfn)
{
	return (unsigned long)domain << 16 | PCI_DEVID(bus, devfn);
}

static struct function *function_at(struct pci_bus *bus, unsigned int devfn)
{
	if (bus->number == READ_ONCE(dead_bus))
		return NULL;
	return xa_load(&functions, key_of(pci_domain_nr(bus), bus->number, devfn));
}

static int bridge_read(struct pci_bus *bus, unsigned int devfn, int where, int size, u32 *value)
{
	struct function *fn = function_at(bus, devfn);
	unsigned long flags;

	raw_spin_lock_irqsave(&config_lock, flags);
	reads++;
	for (*value = 0; size--;)
		*value = *value << 8 | (fn ? fn->config[where + size] : 0xff);
	raw_spin_unlock_irqrestore(&config_lock, flags);

	return PCIBIOS_SUCCESSFUL;
}

static int bridge_write(struct pci_bus *bus, unsigned int devfn, int where, int size, u32 value)
{
	struct function *fn = function_at(bus, devfn);
	unsigned long flags;

	raw_spin_lock_irqsave(&config_lock, flags);
	writes++;
	for (; fn && size--; where++, value >>= 8)
		fn->config[where] ^= (fn->config[where] ^ value) & fn->writable[where];
	raw_spin_unlock_irqrestore(&config_lock, flags);

	return PCIBIOS_SUCCESSFUL;
}

static struct pci_ops bridge_ops = {
	.read = bridge_read,
	.write = bridge_write,
};

static void add_window(struct pci_host_bridge *bridge, struct resource *window, unsigned long kind,
		       resource_size_t start, resource_size_t end)
{
	*window = (struct resource){ .name = "test", .start = start, .end = end, .flags = kind };
	pci_add_resource(&bridge->windows, window);
}

static int add_host(int domain, const struct function *first)
{
	struct pci_host_bridge *bridge = pci_alloc_host_bridge(sizeof(struct host));
	struct host *host;
	int err;

	if (!bridge)
		return -ENOMEM;

	host = pci_host_bridge_priv(bridge);
#ifdef CONFIG_X86
	host->sysdata.domain = domain;
	host->sysdata.node = first->node >= 0 && node_online(first->node) ? first->node : -1;
	bridge->sysdata = &host->sysdata;
#else
	bridge->domain_nr = domain;
#endif
	add_window(bridge, &host->buses, IORESOURCE_BUS, first->bus, first->last_bus);
	add_window(bridge, &host->io, IORESOURCE_IO, 0, 0xffff);
	add_window(bridge, &host->memory, IORESOURCE_MEM, 0, BIT_ULL(60) - 1);
	bridge->busnr = first->bus;
	bridge->ops = &bridge_ops;
	/* There are no interrupts, so the port driver must start no service. DPC needs AER. */
	bridge->native_aer = 0;
	bridge->native_pme = 0;
	bridge->native_pcie_hotplug = 0;
	bridge->native_shpc_hotplug = 0;

	pci_lock_rescan_remove();
	err = pci_scan_root_bus_bridge(bridge);
	if (!err) {
		pci_bus_claim_resources(bridge->bus);
		pci_bus_add_devices(bridge->bus);
	}
	pci_unlock_rescan_remove();

	return err;
}

static int load_functions(void)
{
	const struct firmware *image;
	struct function *all, *fn;
	size_t count;
	int err;

	err = request_firmware_direct(&image, IMAGE, NULL);
	if (err)
		return err;
	count = image->size / sizeof(*all);
	all = vmalloc(image->size);
	if (all)
		memcpy(all, image->data, image->size);
	release_firmware(image);
	if (!all)
		return -ENOMEM;

	for (fn = all; !err && fn < all + count; fn++) {
		int domain = first_domain + le16_to_cpu(fn->domain);

		err = xa_insert(&functions, key_of(domain, fn->bus, fn->devfn), fn, GFP_KERNEL);
	}
	return err;
}

static int stand_in_probe(struct pci_dev *pdev, const struct pci_device_id *id)
{
	return 0;
}

/* Gives a function a driver by name, through driver_override, and lets it have virtual ones. */
static struct pci_driver stand_in = {
	.probe = stand_in_probe,
	.sriov_configure = pci_sriov_configure_simple,
};

static int __init test_bridge_init(void)
{
	int err = load_functions();
	struct function *fn;
	unsigned long key;

	stand_in.name = driver;
	if (!err && driver)
		err = pci_register_driver(&stand_in);
	if (err)
		return err;

	/* Past the first host bridge there is no way back: the PCI core holds our operations. */
	xa_for_each(&functions, key, fn) if (fn->on_root_bus && !pci_find_bus(key >> 16, fn->bus))
		WARN_ON(add_host(key >> 16, fn));

	return 0;
}
module_init(test_bridge_init);

MODULE_DESCRIPTION("PCI host bridges served from a file, for gpupeer's tests");
MODULE_LICENSE("GPL");
