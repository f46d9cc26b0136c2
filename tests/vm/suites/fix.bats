#!/usr/bin/env bats
# SPDX-License-Identifier: MIT
# shellcheck disable=SC2016 # the guest's shell and jq expand these
# The printed fix, applied to the letter, and read back with setpci.

load ../guest

# Linux turns ACS on when it has an IOMMU. It looks for tables at the very start of the initramfs.
plug_iommu() {
	"$ROOT/tests/vm/dmar.py" | archive kernel/firmware/acpi/dmar.aml |
		cat - "$VM/initramfs" >"$VM/both"
	mv "$VM/both" "$VM/initramfs"
}

# "ADDRESS CONTROL" for each port of the machine that has ACS.
controls() {
	guest "setpci -v $(lspci -F "$VM/lspci" -Dnv 2>/dev/null |
		awk '/^0/ { port = $1 } /Access Control/ { printf "-s %s ECAP_ACS+6.w ", port }')" |
		sed -nE 's/^([^ ]+) .* = /\1 /p' | sort
}

# changes BEFORE: the ports whose control differs from BEFORE's, as "BB:DD.F=CONTROL".
changes() {
	comm -13 <(echo "$1") <(controls) | sed 's/^0000://; s/ /=/' | xargs
}

# apply_and_undo FIX CHANGES
apply_and_undo() {
	local before

	before=$(controls)
	guest "$(jq -r '.commands[]' <<<"$1")"
	same "$(changes "$before")" "$2"
	same "$(jq -r '.ports[][5:]' <<<"$1" | xargs)" "${2//=????/}"
	nothing_left_to_fix

	guest "$(jq -r '.undo[]' <<<"$1")"
	same "$(controls)" "$before"
}

nothing_left_to_fix() {
	report root
	is '[.acs_obstructs, .fix, (.findings[].code | select(test("^acs-")))]' '[false,null]'
}

@test "firmware set ACS: the commands, the undo, and the parameter through GRUB" {
	guest_plug_model redirected-by-firmware
	guest_boot ''
	before=$(controls)
	report root
	fix=$(jq .fix <<<"$output")
	changed='02:00.0=0011 02:01.0=0011 82:00.0=0011 82:01.0=0011'
	apply_and_undo "$fix" "$changed"

	printf '%s\n' "GRUB_CMDLINE_LINUX=\"$CMDLINE\"" "$(jq -r .grub <<<"$fix")" >"$VM/defaults"
	"$ROOT/tests/vm/grub-disk" "$VM/defaults" "$KERNEL/vmlinuz" "$VM/initramfs" "$VM"
	guest_start -kernel "$VM/grub" -drive "file=$VM/disk,format=raw"
	parameter=$(jq -r .kernel_parameter <<<"$fix")
	[[ $parameter == *\;*\;*\;* ]]
	same "$(guest 'cat /proc/cmdline')" "BOOT_IMAGE=/vmlinuz $CMDLINE $parameter"
	same "$(changes "$before")" "$changed"
	nothing_left_to_fix
}

@test "Linux set ACS on cascaded switches: the commands, the undo, and the parameter" {
	guest_plug_model cascade-before-linux
	plug_iommu
	guest_boot 'intel_iommu=on iommu.passthrough=0' -device intel-iommu,intremap=off
	before=$(controls)
	same "$(cut -d' ' -f2 <<<"$before" | uniq)" 001d
	report root
	is '[.snapshot.functions[].iommu] | unique' '["translating"]'
	fix=$(jq .fix <<<"$output")

	guest 'modprobe gpupeer'
	report user
	same "$(jq .fix <<<"$output")" "$fix"
	apply_and_undo "$fix" '02:00.0=0011 02:01.0=0011'

	# Both steps, as the line for GRUB has them: passthrough, and the parameter.
	GRUB_CMDLINE_LINUX=intel_iommu=on
	eval "$(jq -r .grub <<<"$fix")"
	guest_boot "${GRUB_CMDLINE_LINUX//\'/}" -device intel-iommu,intremap=off
	[[ $(guest 'cat /proc/cmdline') == *" $(jq -r .kernel_parameter <<<"$fix")" ]]

	# Newer kernels put a named port's other bits back as firmware left them. So the parameter
	# also names the occupied ports below, whose redirect would no longer be forwarded.
	changed=$(changes "$before")
	[[ $changed =~ ^([^\ ]+=0011\ ?)+$ || $changed =~ ^([^\ ]+=0000\ ?)+$ ]]
	same "${changed//=????/}" '02:00.0 02:01.0 05:00.0 05:01.0 05:02.0'
	same "${changed//=????/}" "$(jq -r '.parameter_ports[][5:]' <<<"$fix" | sort | xargs)"
	nothing_left_to_fix
	is '[.snapshot.functions[].iommu] | unique' '["identity"]'
	is '[.pairs[] | .write, .read] | unique' '["direct"]'
}
