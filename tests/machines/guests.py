# SPDX-License-Identifier: MIT
"""Modelled machines for the tests in real kernels."""

from builder import CR, DT, EC, REDIRECT, RR, SV, T400, UF, Machine, machine


@machine
def one_of_everything():
    """Each kind of port and register that the module and the collector know."""
    m = Machine()
    upper = m.root_port(acs=REDIRECT, aer_uncorrectable=1 << 21).switch()
    first = upper.port(acs=REDIRECT).gpu(tag10_completer=True, clique=5, subdevice=0x145F)
    lower = upper.port(acs=SV | CR | UF | DT, max_read_request=128).switch(width=8)
    lower.port(acs=EC | CR, blocks=[1, 2, 3, 33, 255]).gpu(relaxed_ordering=False)
    lower.port(acs=None).adapter(ats_enabled=True, total_vfs=2, link_generation=3)
    lower.port(acs=RR | UF).device()
    lower.port(acs=SV, dpc_triggered=True)

    chipset = m.root_port(acs=SV | RR | CR, acs_capability=0x0F, acs_wide=True, device=0xA290)
    chipset.gpu(T400, width=4, bars=[{}, {"size": hex(T400.bar1), "unassigned": True}])
    m.root_port(socket=1, acs=None).gpu()
    # Its BAR is where the first GPU's is, so Linux has to drop it.
    m.flat_gpu(T400, express=False, bars=[{}, first.fields["bars"][1]])
    return m


@machine
def cascade_before_linux():
    """As firmware leaves it, with ACS off. One GPU shares a lower switch with two drives."""
    m = Machine()
    upper = m.root_port().switch()
    upper.port().gpu()
    lower = upper.port().switch()
    lower.port().gpu()
    lower.port().device()
    lower.port().device()
    lower.port()
    upper.port().device()
    return m


@machine
def redirected_by_firmware():
    """Two switches, on two root buses. One port has egress control on as well."""
    m = Machine()
    first = m.root_port(acs=REDIRECT).switch()
    first.port(acs=REDIRECT).gpu()
    first.port(acs=REDIRECT | EC, blocks=[0]).gpu()
    first.port(acs=REDIRECT).device()
    second = m.root_port(bus=0x80, acs=REDIRECT).switch()
    second.port(acs=REDIRECT).gpu()
    second.port(acs=REDIRECT).adapter()
    m.root_port(acs=REDIRECT).switch().port(acs=REDIRECT).gpu()
    return m
