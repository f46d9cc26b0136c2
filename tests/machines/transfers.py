# SPDX-License-Identifier: MIT
"""Modelled machines for the tests of transfers."""

from builder import EC, H100, REDIRECT, Machine, machine
from common import switched


@machine
def three_on_a_switch():
    return switched(1, 3)


@machine
def four_on_two_switches():
    return switched(2, 2, cpu="amd")


@machine
def ten_on_a_switch():
    return switched(1, 10)


@machine
def ten_on_nvswitch():
    m = switched(1, 10, card=H100)
    for gpu in m.gpus:
        gpu.facts["nvswitch"] = True
    return m


@machine
def first_pairs_suspect():
    """GPU 0 may not write to GPU 1, and GPU 2's port redirects."""
    m = Machine()
    switch = m.root_port(acs=REDIRECT).switch()
    switch.port(acs=EC, blocks=[1]).gpu()
    for acs in (0, REDIRECT, 0):
        switch.port(acs=acs).gpu()
    return m


@machine
def second_gpu_asleep():
    m = switched(1, 2)
    m.gpus[1].fields["asleep"] = True
    return m


@machine
def third_gpu_on_vfio():
    m = switched(1, 3)
    m.gpus[2].fields["driver"] = "vfio-pci"
    return m
