#!/usr/bin/env bats
# SPDX-License-Identifier: MIT
# shellcheck disable=SC2016 # the guest's shell expands these
# Real DMA as the oracle: one of QEMU's edu devices reads and writes the registers of another,
# through QEMU's IOMMU. The tool is shown both as GPUs.

load ../guest

A=0000:00:04.0 B=0000:00:05.0
IDENTITY=0x010000ED # edu's first register; its second keeps the complement of what it is given

setup_file() {
	[ "${ARCH:-}" != arm64 ] || return 0
	"$ROOT/tests/machines/emit" no-gpu | "$ROOT/tests/machines/configspace.py" |
		sed s/^0000:/0001:/ | guest_plug
	archive edu >>"$VM/initramfs" <<-EOF
		bar() { head -n1 $DEVICES/\$1/resource | cut -d' ' -f1; }
		a=\$(bar $A) b=\$(bar $B) buffer=0x40000
		# dma FROM TO COMMAND
		dma() {
			devmem \$((a + 0x80)) 64 \$1; devmem \$((a + 0x88)) 64 \$2
			devmem \$((a + 0x90)) 64 4; devmem \$((a + 0x98)) 64 \$3
			while [ \$((\$(devmem \$((a + 0x98)) 32) & 1)) = 1 ]; do :; done
		}
		read_peer() { dma \$b \$buffer 1; }
		write_peer() { devmem \$((b + 4)) 32 0x55; dma \$buffer \$((b + 4)) 3; }
		at_peer() { printf '0x%08X\n' \$((\$(devmem \$((b + 4)) 32) ^ 0xffffffff)); }
		mode() { echo \$1 >$DEVICES/$A/iommu_group/type; }
	EOF
}

setup() {
	[ "${ARCH:-}" != arm64 ] || skip "the IOMMU is Intel's"
}

boot() {
	local edu=edu,dma_mask=0xffffffffffffffff

	CMDLINE=${CMDLINE% pci=off*} guest_boot "$1" -device intel-iommu -device "$edu,addr=4" -device "$edu,addr=5"
	guest "setpci -d 1234:11e8 COMMAND=6
		echo 0x10de >/run/vendor; echo 0x030200 >/run/class
		for fn in $DEVICES/$A $DEVICES/$B; do
			mount --bind /run/vendor \$fn/vendor; mount --bind /run/class \$fn/class
			mount --bind /dev/null \$fn/config
		done"
}

# watched SCRIPT: the tool's report, in $output, with SCRIPT in place of its transfers.
watched() {
	guest "watch-around '. /edu; $1'" | jq '{schema: 1, measurements: []} + .' >"$VM/report"
	run --separate-stderr "$DIAGNOSE" --json --from "$VM/report"
}

# seen MODE FAULTS
seen() {
	is ".snapshot.functions[] | select(.address == \"$A\").iommu" "$1"
	is '[.snapshot.system.faults[]? | [.kind, .device, .count]]' "$2"
}

@test "where the tool reads identity, peer DMA arrives and no fault is logged" {
	boot 'intel_iommu=on iommu=pt'
	watched 'read_peer; write_peer'
	same "$(guest '. /edu; at_peer')" $IDENTITY
	seen identity '[]'
}

@test "where it reads translating, a write is lost, and the tool finds the kernel's fault" {
	guest "test -w $DEVICES/$A/iommu_group/type && . /edu && mode DMA" ||
		skip "this kernel cannot change a group's mode"
	watched write_peer
	same "$(guest '. /edu; at_peer')" 0x00000055
	seen translating "[[\"iommu\",\"$A\",1]]"
	is 'finding("iommu-fault").devices[]' $A
}

@test "there a read gives zeros, and the saved log gives both faults" {
	[ "$(guest "cat $DEVICES/$A/iommu_group/type")" = DMA ] ||
		skip "this kernel cannot change a group's mode"
	watched read_peer
	seen translating "[[\"iommu\",\"$A\",1]]"
	same "$(guest '. /edu; mode identity; write_peer; at_peer')" 0x00000000

	guest dmesg >"$VM/dmesg"
	run --separate-stderr "$DIAGNOSE" --json --from "$VM/dmesg" --from <(guest 'lspci -nnD')
	is '[.snapshot.system.faults[] | [.kind, .device, .count]]' "[[\"iommu\",\"$A\",2]]"
}

@test "where it reads off, peer DMA arrives" {
	boot intel_iommu=off
	watched 'read_peer; write_peer'
	same "$(guest '. /edu; at_peer')" $IDENTITY
	seen off '[]'
}
