# SPDX-License-Identifier: MIT
"""Models of machines from public reports of P2P faults. Only what bears on the fault is kept."""

from builder import A40, A100, GH200, GIB, H100, K80, MIB, REDIRECT, RTX4090, SV, T400, UF, V100
from builder import Card, Machine, machine
from common import hgx_board, switched

HASWELL = 0x2F04
GTX980 = Card("GeForce GTX 980", 0x13C0, 3, 52, 4 * GIB, 256 * MIB, 0x0300)
GTX1070 = Card("GeForce GTX 1070", 0x1B81, 3, 61, 8 * GIB, 256 * MIB, 0x0300)
GTX1080TI = Card("GeForce GTX 1080 Ti", 0x1B06, 3, 61, 11 * GIB, 256 * MIB, 0x0300)
TITAN = Card("GeForce GTX TITAN", 0x1005, 3, 35, 6 * GIB, 256 * MIB, 0x0300)
RTX3090 = Card("NVIDIA GeForce RTX 3090", 0x2204, 4, 86, 24 * GIB, 32 * GIB, 0x0300)
GEN2 = Card("NVIDIA CMP 170HX", 0x20C2, 2, 80, 8 * GIB, 8 * GIB)


def add_k80(port, acs=0):
    """One card: two GPUs behind a switch of its own."""
    switch = port.switch(generation=3, vendor=0x10B5, device=0x8747, name="PEX 8747")
    for _ in range(2):
        switch.port(acs=acs).gpu(K80)


def on_root_ports(cards, acs=0, sockets=None, port=None, **options):
    m = Machine(**options)
    for card, socket in zip(cards, sockets or [0] * len(cards)):
        m.root_port(socket=socket, acs=acs, **port or {}).gpu(card)
    return m


def guest(clique):
    m = Machine(guest=True)
    for _ in range(2):
        m.flat_gpu(A100, clique=clique)
    return m


@machine
def k80_on_each_socket():
    m = Machine(generation=3)
    for socket in (0, 1):
        add_k80(m.root_port(socket=socket, acs=REDIRECT, device=HASWELL), REDIRECT)
    return m


@machine
def gtx980_and_three_k80():
    m = Machine(generation=3)
    m.root_port(device=HASWELL).gpu(GTX980)
    for socket in (0, 1, 1):
        add_k80(m.root_port(socket=socket, device=HASWELL))
    return m


@machine
def ten_on_one_root():
    return switched(2, 5, card=V100)


@machine
def two_titans():
    return on_root_ports([TITAN] * 2, port={"device": HASWELL}, generation=3)


@machine
def gen5_redirected():
    return switched(2, 2, REDIRECT, H100, cpu="amd", iommu="identity")


@machine
def gen5_cleared():
    return switched(2, 2, SV | UF, H100, cpu="amd", iommu="identity")


@machine
def firmware_redirects():
    return switched(1, 2, REDIRECT, V100)


@machine
def four_k80_redirected():
    m = Machine(generation=3)
    switch = m.root_port(acs=REDIRECT).switch()
    for _ in range(4):
        add_k80(switch.port(acs=REDIRECT), REDIRECT)
    return m


@machine
def redirected_into_iommu():
    return switched(2, 2, REDIRECT, V100, iommu="translating")


@machine
def rtx3090_redirected():
    return switched(1, 2, REDIRECT, RTX3090, cpu="amd", iommu="translating")


@machine
def amd_root_ports_redirect():
    return on_root_ports([A40] * 2, REDIRECT, cpu="amd", iommu="active")


@machine
def gpu_and_adapter_redirected():
    m = Machine(generation=3)
    switch = m.root_port(acs=REDIRECT).switch()
    switch.port(acs=REDIRECT).gpu(V100)
    switch.port(acs=REDIRECT).adapter()
    return m


@machine
def amd_translating():
    return on_root_ports([A40] * 2, REDIRECT, cpu="amd", iommu="translating")


@machine
def gen2_translating():
    return on_root_ports([GEN2] * 2, REDIRECT, iommu="translating")


@machine
def two_rtx4090():
    return on_root_ports([RTX4090] * 2, cpu="amd")


@machine
def two_a40():
    return on_root_ports([A40] * 2, cpu="amd")


@machine
def mixed_pascals():
    cards = [GTX1070, GTX1080TI, GTX1080TI, GTX1070, GTX1070, GTX1080TI, GTX1080TI]
    return on_root_ports(cards, sockets=[0, 0, 0, 0, 1, 1, 1], generation=3)


@machine
def eight_a40():
    return on_root_ports([A40] * 8, sockets=[0] * 4 + [1] * 4, cpu="amd")


@machine
def guest_without_clique():
    return guest(None)


@machine
def guest_with_clique():
    return guest(0)


@machine
def hgx_with_nccl_off():
    return hgx_board(nccl_p2p_disable="1")


@machine
def display_and_two_compute():
    return on_root_ports([T400, A100, A100])


@machine
def hgx_translating():
    return hgx_board(iommu="translating")


@machine
def grace_translating():
    m = Machine(cpu="grace", iommu="translating", generation=5)
    for socket in (0, 1):
        m.root_port(bus=0x900 + socket * 0x1000, socket=socket, acs=REDIRECT).gpu(GH200, link_width=1)
    return m
