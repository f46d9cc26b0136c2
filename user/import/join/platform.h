/* SPDX-License-Identifier: MIT */
/* What the PCI devices, the kernel's log and its command line together say of the platform. */
#pragma once

#include "import/reader.h"

/* Sets whether it is a guest, the CPU's maker and each function's IOMMU mode, after linking. */
int platform_infer(struct import *import);

/* The last step of that. Fails if the inputs give the IOMMU different modes. */
int iommu_infer(struct import *import);
