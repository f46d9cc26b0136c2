# SPDX-License-Identifier: MIT
"""Modelled machines that strain the reports: deep, wide, oddly named, or with many figures."""

from itertools import permutations, product

from builder import CR, EC, K80, REDIRECT, UNREADABLE, V100, Machine, machine
from common import hgx_board, switched

MARKUP = "</title></text></svg><script>document.title='run'</script><img src=x onerror=\"x\">&amp;"


def quick_run(m, gbps):
    """Gives the machine the figures of a default run. gbps(a, b) is each flow's rate alone."""
    m.session = {"depth": "default", "cuda": "ready"}
    m.join(access=True, nvlink=False, test="passed")
    for a, b in [*permutations(m.gpus, 2), *product(m.gpus, [None])]:
        rate = gbps(a, b) - m.gpus.index(a) / 20
        for op, engine in product(("write", "read"), ("ce", "sm")):
            m.measure(a, b, rate - (engine == "sm") / 2, op=op, engine=engine)
    return m


@machine
def eight_with_a_slow_pair():
    m = switched(4, 2, sockets=2, cpu="amd")
    return quick_run(m, lambda a, b: 3.3 if (a, b) == (m.gpus[2], m.gpus[3]) else 25.5)


@machine
def pasted_figures():
    m = switched(1, 2)
    for a, b in permutations(m.gpus):
        m.measure(a, b, 25.5, intact=None, tool="nvbandwidth")
    m.system["modelled"] = False  # to show how a paste is credited
    return m


@machine
def cascade_of_sixteen():
    m = Machine(generation=3, iommu="identity", cmdline="iommu=pt")
    for _ in range(2):
        upper = m.root_port(acs=REDIRECT).switch()
        for _ in range(4):
            card = upper.port(acs=REDIRECT).switch()
            card.port().gpu(K80)
            card.port().gpu(K80)
    return m


@machine
def reads_redirected():
    return switched(1, 2, CR)


@machine
def unreadable_switch():
    return switched(1, 2, UNREADABLE)


@machine
def refused_on_a_switch():
    m = switched(1, 2)
    m.join(access=False)
    return m


@machine
def one_way_blocked():
    m = Machine()
    switch = m.root_port().switch()
    switch.port(acs=EC, blocks=[1]).gpu()
    switch.port().gpu()
    return m


@machine
def nvlink_board():
    m = hgx_board()
    m.join(access=True, nvlink=True)
    return m


@machine
def one_adapter_redirected():
    m = Machine(iommu="identity", cmdline="iommu=pt")
    for acs in (0, REDIRECT):
        switch = m.root_port(acs=REDIRECT).switch()
        switch.port().gpu()
        switch.port(acs=acs & ~CR).adapter()
    return m


@machine
def many_domains():
    """Long addresses and long names together."""
    m = Machine(iommu="identity", cmdline="iommu=pt")
    for domain in (0x9, 0x10000):
        switch = m.root_port(bus=domain << 8, acs=REDIRECT).switch()
        for _ in range(2):
            gpu = switch.port(acs=REDIRECT).gpu(link_generation=1)
            gpu.facts["name"] = "NVIDIA RTX PRO 6000 Blackwell Server Edition"
    return m


@machine
def markup_in_names():
    m = Machine(kernel=MARKUP, driver_version=MARKUP, cmdline=f"pci={MARKUP.replace(' ', '')}")
    switch = m.root_port().switch(name="</text><script>alert(1)</script>")
    for name in ('"><img src=x onerror=alert(1)>', "\x1b[2J\x1b]0;title\x07 %s %n " + "W" * 300):
        switch.port(acs=REDIRECT).gpu().facts["name"] = name
    m.join(access=True, test="failed", test_detail=MARKUP)
    m.measure(*m.gpus, 1, tool=MARKUP, mode="together", pattern=MARKUP, group=1)
    return m


def wide(count):
    m = Machine(generation=3, cpu="amd")
    for index in range(count // 4):
        switch = m.root_port(socket=index % 2, bus=index << 8).switch()
        for _ in range(4):
            switch.port(acs=REDIRECT).gpu(V100)
    return m


@machine
def twenty_four():
    return wide(24)


@machine
def most_gpus():
    return wide(256)
