/* SPDX-License-Identifier: MIT */
/* What the PCI devices, the kernel's log and its command line together say of the platform. */
#pragma once

#include "import/reader.h"

/* Sets whether it is a guest, the CPU's maker and each function's IOMMU mode, after linking. */
void platform_infer(struct import *import);
