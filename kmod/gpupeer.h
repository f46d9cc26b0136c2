/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef GPUPEER_H
#define GPUPEER_H

#include <linux/pci.h>
#include <linux/sysfs.h>

#include "compat.h"

/* Visits @start and then each bridge above it, nearest first. */
#define for_each_hop(hop, start) for ((hop) = (start); (hop); (hop) = pci_upstream_bridge(hop))

struct gpupeer_acs {
	int offset; /* of the capability */
	u16 capability, control;
};

/* config.c */
int gpupeer_config_begin(struct pci_dev *pdev);
int gpupeer_config_end(struct pci_dev *pdev);
u32 gpupeer_config_read(struct pci_dev *pdev, int where);
bool gpupeer_acs_is_wide(struct pci_dev *pdev);
bool gpupeer_acs_possible(struct pci_dev *pdev);
bool gpupeer_acs_read(struct pci_dev *pdev, struct gpupeer_acs *acs);

/* hop.c */
const struct attribute_group *gpupeer_hop_create(struct pci_dev *pdev, unsigned int index);
void gpupeer_hop_free(const struct attribute_group *group);

#endif
