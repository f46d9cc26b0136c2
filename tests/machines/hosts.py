# SPDX-License-Identifier: MIT
"""Modelled hosts of guests, and machines that try the limits of the fix."""

from builder import DT, REDIRECT, Machine, machine
from common import switched


def host(adapter_acs, ats, gpus=1, **options):
    """Two switches, each with its GPUs and an adapter, under an IOMMU."""
    m = Machine(**{"iommu": "translating"} | options)
    for _ in range(2):
        switch = m.root_port(acs=REDIRECT).switch()
        for _ in range(gpus):
            switch.port(acs=REDIRECT).gpu()
        switch.port(acs=adapter_acs).adapter(ats_enabled=ats)
    return m


@machine
def host_laid_out():
    """As rdma_topo prescribes for guests."""
    return host(REDIRECT | DT, True, cpu="amd", iommu="identity", vfio=True)


@machine
def host_laid_out_in_pairs():
    return host(REDIRECT | DT, True, gpus=2, cpu="amd", iommu="identity", vfio=True)


@machine
def host_as_booted():
    """Set up for passthrough, with no guest started and no ATS."""
    return host(REDIRECT, False, cpu="amd", iommu="identity", vfio=True)


@machine
def ats_on_bare_metal():
    return host(REDIRECT | DT, True, cmdline="intel_iommu=on")


@machine
def forty_redirected():
    return switched(10, 4, REDIRECT, iommu="identity", cmdline="iommu=pt")


@machine
def host_before_linux():
    """As firmware leaves it, with ACS off."""
    m = Machine()
    switch = m.root_port().switch()
    switch.port().gpu()
    switch.port().adapter()
    return m


@machine
def redirected_by_two_makers():
    """The first switch has a spare port, so only the second can be named by its IDs."""
    m = Machine()
    first = m.root_port(acs=REDIRECT).switch()
    second = m.root_port(bus=0x80, acs=REDIRECT).switch(vendor=0x10B5, device=0x8747)
    for switch in first, first, second, second:
        switch.port(acs=REDIRECT).gpu()
    first.port(acs=REDIRECT)
    return m
