# SPDX-License-Identifier: MIT
"""Modelled machines with one thing the matter, as their registers show it."""

from builder import CR, DT, EC, GIB, REDIRECT, RR, SV, TB, UF, UNREADABLE, V100, Machine, machine
from common import switched


def one_switch(first, second, root=REDIRECT, **options):
    """Two GPUs, under switch ports with the given fields."""
    m = Machine(**options)
    switch = m.root_port(acs=root).switch()
    switch.port(**first).gpu()
    switch.port(**second).gpu()
    return m


def cascade(upper_acs, lower_acs, **options):
    """Two lower switches with two GPUs each."""
    m = Machine(**options)
    upper = m.root_port(acs=REDIRECT).switch()
    for _ in range(2):
        lower = upper.port(acs=upper_acs).switch()
        lower.port(acs=lower_acs).gpu()
        lower.port(acs=lower_acs).gpu()
    return m


def with_adapter(gpu_acs, adapter_acs, ats, **options):
    m = Machine(**options)
    switch = m.root_port(acs=REDIRECT).switch()
    switch.port(acs=gpu_acs).gpu()
    switch.port(acs=adapter_acs).adapter(ats_enabled=ats)
    return m


@machine
def source_validation_only():
    return switched(1, 2, SV | UF)


@machine
def one_port_redirects():
    return one_switch({"acs": SV | RR | UF}, {"acs": 0})


@machine
def completions_redirected():
    return one_switch({"acs": 0}, {"acs": CR})


@machine
def egress_blocked():
    return one_switch({"acs": EC, "blocks": [1]}, {"acs": EC | RR, "blocks": [7]})


@machine
def egress_vector_hidden():
    return one_switch({"acs": EC}, {"acs": 0})


@machine
def one_port_unreadable():
    return one_switch({"acs": UNREADABLE}, {"acs": None})


@machine
def unforwarded():
    return one_switch({"acs": REDIRECT}, {"acs": REDIRECT}, root=None)


@machine
def cascade_upper_redirects():
    return cascade(REDIRECT, 0)


@machine
def cascade_lower_redirects():
    return cascade(SV | UF, REDIRECT)


@machine
def root_ports_redirect():
    m = Machine(iommu="identity")
    m.root_port(acs=REDIRECT).gpu()
    m.root_port(acs=REDIRECT).gpu()
    return m


@machine
def translating():
    return switched(1, 2, REDIRECT, iommu="translating")


@machine
def adapter_with_ats():
    return with_adapter(SV | UF, SV | RR | UF | DT, True, iommu="translating")


@machine
def adapter_without_ats():
    return with_adapter(SV | UF, SV | RR | UF | DT, False, iommu="identity")


@machine
def adapter_ats_blocked():
    return with_adapter(0, TB, True, iommu="identity")


@machine
def data_direct():
    m = with_adapter(REDIRECT, REDIRECT, False, iommu="identity")
    m.gpus[0].parent.parent.port().device(**{"vendor": 0x15B3, "device": 0x2100, "class": 0x0801})
    return m


@machine
def narrow_riser():
    m = switched(1, 3)
    m.gpus[1].fields["link_width"] = 8
    return m


@machine
def slow_uplink():
    m = switched(2, 2)
    m.gpus[0].parent.parent.fields["link_generation"] = 3
    return m


@machine
def idle_links():
    m = switched(1, 2)
    for gpu in m.gpus:
        gpu.fields["link_generation"] = 1
    return m


@machine
def behind_chipset():
    m = Machine(cpu="amd")
    m.root_port().gpu()
    m.root_port(width=4).switch(width=4).port().gpu()
    return m


@machine
def older_switch():
    m = Machine(generation=3)
    switch = m.root_port().switch()
    switch.port().gpu()
    switch.port().gpu()
    return m


@machine
def payload_in_switch():
    m = switched(1, 2)
    m.gpus[1].fields["max_payload"] = 128
    return m


@machine
def payload_across_root():
    m = Machine()
    m.root_port().gpu()
    m.root_port(max_payload=128).gpu(max_payload=128)
    return m


@machine
def bar_unassigned():
    m = switched(1, 2)
    m.gpus[1].fields["bars"] = [{}, {"unassigned": True}]
    return m


@machine
def bar_out_of_reach():
    m = switched(1, 2)
    m.gpus[0].fields["dma_mask_bits"] = 40
    m.gpus[1].fields["bars"] = [{}, {"base": hex(56 << 40), "size": hex(64 * GIB)}]
    return m


@machine
def two_old_sockets():
    m = Machine(generation=3)
    for socket in (0, 0, 1):
        m.root_port(socket=socket, device=0x2F04).gpu(V100)
    return m


@machine
def two_nodes_one_socket():
    """One package in two NUMA nodes, with two GPUs on each."""
    m = Machine(cpu="amd")
    for node in (0, 0, 1, 1):
        m.root_port(bus=0x40 * node, numa_node=node).gpu()
    m.join(access=False)
    m.join(m.gpus[:2], access=True)
    m.join(m.gpus[2:], access=True)
    return m
