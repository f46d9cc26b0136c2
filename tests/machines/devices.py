# SPDX-License-Identifier: MIT
"""Modelled machines with adapters and drives."""

from builder import CR, H100, REDIRECT, Machine, machine

ICE_LAKE, HASWELL, BROADWELL = 0x09A2, 0x2F00, 0x6F00  # IDs of host bridges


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


def cascade_of_drives(host_bridge, **options):
    """Only a port below the joining switch redirects, which Linux counts and the hardware does not."""
    m = Machine(**options)
    upper = m.root_port().switch()
    upper.port().gpu()
    upper.port().device(kernel_name="nvme0")
    upper.port(acs=CR).device(kernel_name="nvme1")
    upper.port().switch().port(acs=REDIRECT).device(kernel_name="nvme2")
    m.root_port().gpu()
    m.root_port(socket=1).gpu()
    m.host_bridge(host_bridge)
    m.host_bridge(host_bridge, bus=0x80)
    return m


@machine
def drives_on_ice_lake():
    return cascade_of_drives(ICE_LAKE)


@machine
def drives_on_haswell():
    return cascade_of_drives(HASWELL)


@machine
def drives_on_broadwell():
    return cascade_of_drives(BROADWELL)


def port(number, gigabits=400, **fields):
    """What the kernel shows of an adapter whose port is up."""
    names = {"kernel_name": f"mlx5_{number}", "interface": f"ib{number}", "rdma": True}
    state = {"rdma_port": 1, "rdma_state": "active", "rdma_link_layer": "infiniband"}
    return names | state | {"rdma_gigabits": gigabits} | fields


def rdma_node(acs=0, **options):
    """Two switches, each with two GPUs and an adapter. The first has a slower adapter as well."""
    m = Machine(generation=5, **options)
    for index in range(2):
        switch = m.root_port(socket=index).switch()
        for _ in range(2):
            switch.port(acs=acs).gpu(H100).facts |= {"gpudirect_rdma": True, "dma_buf": True}
        switch.port(acs=acs).adapter(**port(index))
        if index == 0:
            switch.port().adapter(**port(10, 100, rdma_link_layer="ethernet"))
    return m


@machine
def adapters_up():
    return rdma_node(peermem=False)


@machine
def adapters_on_islands():
    m = rdma_node()
    m.join(access=False)
    m.join(m.gpus[:2], access=True)
    m.join(m.gpus[2:], access=True)
    return m


@machine
def gpu_and_adapter():
    m = Machine(generation=5, peermem=False)
    switch = m.root_port().switch()
    switch.port().gpu(H100).facts |= {"gpudirect_rdma": True, "dma_buf": True}
    switch.port().adapter(**port(0))
    return m


@machine
def gpu_and_far_adapter():
    m = Machine(generation=5, peermem=True)
    m.root_port().gpu(H100).facts |= {"gpudirect_rdma": True}
    m.root_port().adapter(**port(0))
    return m


@machine
def adapter_across_sockets():
    m = Machine(generation=5, peermem=True)
    m.root_port().gpu(H100).facts |= {"gpudirect_rdma": True}
    m.root_port(socket=1).adapter(**port(0))
    return m
