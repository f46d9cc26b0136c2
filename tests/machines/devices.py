# SPDX-License-Identifier: MIT
"""Modelled machines with adapters and drives."""

from builder import H100, REDIRECT, Machine, machine


def storage_node(drive_acs=0, **options):
    """Two switches, each with a GPU and two drives, and a boot drive under a root port."""
    m = Machine(generation=5, **options)
    for index in range(2):
        switch = m.root_port().switch()
        switch.port().gpu(H100)
        switch.port(acs=drive_acs).device(kernel_name=f"nvme{2 * index + 1}")
        switch.port().device(generation=3, kernel_name=f"nvme{2 * index + 2}")
    m.root_port().device(kernel_name="nvme0")
    return m


@machine
def drives_direct():
    return storage_node()


@machine
def drives_redirected():
    return storage_node(REDIRECT, iommu="identity", cmdline="iommu=pt")


@machine
def drive_under_vmd():
    m = Machine()
    m.root_port().gpu()
    m.root_port(bus=0x10000 << 8 | 0x80, acs=REDIRECT).device(kernel_name="nvme0")
    return m
