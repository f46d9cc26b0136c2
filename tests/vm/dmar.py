#!/usr/bin/env python3
# SPDX-License-Identifier: MIT
"""Usage: dmar.py >TABLE. An ACPI DMAR table that gives every device to QEMU's Intel IOMMU.

QEMU's own table lists QEMU's devices only, and so leaves out those of the test host bridge. Linux
takes a table from the initramfs in its place if that has the same names and a higher revision.
"""

import struct
import sys

REGISTERS, ADDRESS_BITS, INCLUDE_PCI_ALL, REVISION = 0xFED90000, 39, 1, 2

unit = struct.pack("<HHBxHQ", 0, 16, INCLUDE_PCI_ALL, 0, REGISTERS)
body = struct.pack("<B11x", ADDRESS_BITS - 1) + unit
names = b"BOCHS ", b"BXPC    ", REVISION, b"BXPC", 1
table = bytearray(struct.pack("<4sIBx6s8sI4sI", b"DMAR", 36 + len(body), 1, *names) + body)
table[9] = -sum(table) % 256
sys.stdout.buffer.write(table)
