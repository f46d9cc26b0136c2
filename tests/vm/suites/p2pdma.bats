#!/usr/bin/env bats
# SPDX-License-Identifier: MIT
# Linux's pci_p2pdma_distance() as the oracle, for every pair of every modelled machine.

load ../guest

setup() {
	grep -q pci_p2pdma_distance_many "${INITRAMFS%/*}/modules/test_peers.ko" ||
		skip "this kernel has no P2PDMA"
	[ ! -e "$VM/initramfs" ] || return 0
	python3 "$ROOT/tests/vm/p2pdma.py" plug | guest_plug
	archive test_peers.ko <"${INITRAMFS%/*}/modules/test_peers.ko" >>"$VM/initramfs"
}

# agrees CPU QEMU-CPU: leaves the counts of the tool's answers in $output.
agrees() {
	guest_boot '' -m 1024 -cpu "qemu64,hypervisor=off,$2"
	guest 'insmod /test_peers.ko; cat /proc/p2pdma' >"$VM/distances"
	output=$(python3 "$ROOT/tests/vm/p2pdma.py" check "$1" "$DIAGNOSE" <"$VM/distances")
	echo "# $1: $output" >&3
}

@test "on Intel, Linux refuses exactly the pairs that the tool says it would" {
	agrees intel vendor=GenuineIntel
	is '[.direct, .["host-bridge"], .refused, .["direct-in-hardware-and-refused"]] | min > 0' true
}

@test "on AMD's Zen it refuses none" {
	agrees amd vendor=AuthenticAMD,family=23
	is '[.["host-bridge"] > 0, .refused]' '[true,null]'
}
