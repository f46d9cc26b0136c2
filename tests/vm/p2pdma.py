# SPDX-License-Identifier: MIT
"""Holds the tool's model of P2PDMA against Linux.

Usage: p2pdma.py plug >LSPCI                    every modelled machine, each in a domain of its own
       p2pdma.py check CPU PROGRAM <DISTANCES   compares PROGRAM's answers with /proc/p2pdma

Linux says only whether it allows a pair. So each machine comes three times, under host bridges that
Linux trusts not at all, within themselves, and wholly: only a direct pair is allowed under all.
"""

import importlib
import json
import subprocess
import sys
from collections import Counter
from pathlib import Path

MODELS = Path(__file__).parent.parent / "machines"
sys.path.insert(0, str(MODELS))
for source in sorted(MODELS.glob("*.py")):
    importlib.import_module(source.stem)

from builder import MACHINES  # noqa: E402
from configspace import lspci_text  # noqa: E402
from devices import BROADWELL, HASWELL, ICE_LAKE  # noqa: E402

KEPT = (
    "address vendor device class port_type on_root_bus secondary_bus subordinate_bus port_number"
    " acs acs_capability acs_control acs_vector acs_vector_known"
).split()


def trees():
    """Each tree that can be put in one domain, once, without its host bridges."""
    seen = {}
    for name, build in sorted(MACHINES.items()):
        functions = [
            {key: fn[key] for key in KEPT if key in fn}
            for fn in build().report()["snapshot"]["functions"]
            if fn["class"] != "0x0600"
        ]
        shape = [(fn["address"], fn["class"], fn["acs"], fn.get("acs_control")) for fn in functions]
        if all(place.startswith("0000:") and acs != "unreadable" for place, _, acs, _ in shape):
            seen.setdefault(str(shape), (name, functions))
    return seen.values()


def machines():
    """(name, host bridge's ID, saved report) for each domain in turn."""
    variants = [(*tree, bridge) for tree in trees() for bridge in (BROADWELL, HASWELL, ICE_LAKE)]
    for domain, (name, functions, bridge) in enumerate(variants):
        own = {"vendor": "0x8086", "device": hex(bridge), "class": "0x0600", "acs": "absent"}
        own |= {"port_type": "endpoint", "on_root_bus": True}
        buses = sorted({fn["address"][:7] for fn in functions if fn.get("on_root_bus")})
        whole = [own | {"address": f"{bus}:00.0"} for bus in buses] + functions
        moved = [fn | {"address": f"{domain:04x}{fn['address'][4:]}"} for fn in whole]
        snapshot = {"system": {}, "session": {}, "functions": moved, "gpus": [], "peers": []}
        yield name, bridge, {"schema": 1, "measurements": [], "snapshot": snapshot}


def pairs_of(program, report):
    done = subprocess.run(
        [program, "--json", "--from", "-"], input=json.dumps(report), text=True, capture_output=True
    )
    answer = json.loads(done.stdout)
    nearest = [
        {"from": each["gpu"], "to": each[kind], "p2pdma": each["p2pdma"]}
        for kind in ("adapter", "drive")
        for each in answer[f"nearest_{kind}s"]
        if each["path"] not in ("PIX", "PXB")
    ]
    return answer["pairs"] + answer["adapter_pairs"] + answer["drive_pairs"] + nearest


def check(cpu, program):
    allowed = {(a, b): int(distance) >= 0 for a, b, distance in map(str.split, sys.stdin)}
    counts = Counter()
    for name, bridge, report in machines():
        report["snapshot"]["system"]["cpu"] = cpu
        for pair in pairs_of(program, report):
            linux = allowed[pair["to"], pair["from"]]
            ours = pair["p2pdma"]
            if ours == "unknown" or linux != (ours != "refused"):
                sys.exit(f"{name} under {bridge:04x}: Linux allows it: {linux}; the tool: {pair}")
            counts[ours] += 1
            if bridge == BROADWELL and pair.get("write") == pair.get("read") == "direct":
                counts["direct-in-hardware"] += 1
                counts["direct-in-hardware-and-refused"] += not linux
    print(json.dumps(counts))


if __name__ == "__main__":
    if sys.argv[1] == "plug":
        sys.stdout.writelines(lspci_text(report) for _, _, report in machines())
    else:
        check(*sys.argv[2:])
