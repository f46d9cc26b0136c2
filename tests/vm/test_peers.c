// SPDX-License-Identifier: GPL-2.0-only
/*
 * For tests only: what Linux itself says of peers.
 *
 * /proc/p2pdma has a line "PROVIDER CLIENT DISTANCE" for every two functions of one domain that
 * are no bridges. The distance is pci_p2pdma_distance()'s: negative if Linux refuses the pair.
 */
#include <linux/module.h>
#include <linux/pci.h>
#include <linux/proc_fs.h>
#include <linux/seq_file.h>

#ifdef CONFIG_PCI_P2PDMA
#include <linux/pci-p2pdma.h>
#else
#define pci_p2pdma_distance(provider, client, verbose) (-1)
#endif

static char *adapter;
module_param(adapter, charp, 0444);
MODULE_PARM_DESC(adapter, "A function that gets empty directories to mount an RDMA device on");

static bool is_peer(const struct pci_dev *pdev)
{
	return pdev->class >> 16 != PCI_BASE_CLASS_BRIDGE;
}

static void show_clients(struct seq_file *file, struct pci_dev *provider)
{
	struct pci_dev *client = NULL;

	for_each_pci_dev(client)
		if (client != provider && is_peer(client) &&
		    pci_domain_nr(client->bus) == pci_domain_nr(provider->bus))
			seq_printf(file, "%s %s %d\n", pci_name(provider), pci_name(client),
				   pci_p2pdma_distance(provider, &client->dev, false));
}

/* One provider at a time. */
static void *peers_start(struct seq_file *file, loff_t *place)
{
	struct pci_dev *pdev = NULL;
	loff_t left = *place;

	for_each_pci_dev(pdev)
		if (!left--)
			break;
	return pdev;
}

static void *peers_next(struct seq_file *file, void *pdev, loff_t *place)
{
	++*place;
	return pci_get_device(PCI_ANY_ID, PCI_ANY_ID, pdev);
}

static void peers_stop(struct seq_file *file, void *pdev)
{
	pci_dev_put(pdev);
}

static int peers_show(struct seq_file *file, void *pdev)
{
	if (is_peer(pdev))
		show_clients(file, pdev);
	return 0;
}

static const struct seq_operations peers_ops = {
	.start = peers_start,
	.next = peers_next,
	.stop = peers_stop,
	.show = peers_show,
};

/* Soft-RoCE's device has no PCI function, and sysfs lets nobody else make a directory. */
static int add_mount_points(void)
{
	struct device *dev = bus_find_device_by_name(&pci_bus_type, NULL, adapter);

	if (!dev)
		return -ENODEV;
	if (!kobject_create_and_add("infiniband", &dev->kobj) ||
	    !kobject_create_and_add("net", &dev->kobj))
		return -ENOMEM;
	return 0;
}

static int __init test_peers_init(void)
{
	if (adapter)
		return add_mount_points();
	return proc_create_seq("p2pdma", 0444, NULL, &peers_ops) ? 0 : -ENOMEM;
}
module_init(test_peers_init);

MODULE_DESCRIPTION("Linux's own view of PCI peers, for gpupeer's tests");
MODULE_LICENSE("GPL");
