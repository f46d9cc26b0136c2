#!/usr/bin/env bats
# SPDX-License-Identifier: MIT
# A real machine's configuration space: three RTX A6000, two of them on one PLX switch.

load ../guest

ROUTES='[.pairs[] | [.from, .to, .path, .write, .read]]'
NEAR='.pairs[] | select(.from == "0000:67:00.0" and .to == "0000:68:00.0") | [.write, .read]'

setup_file() {
	[ -d "$CAPTURES" ] || return 0
	guest_plug <"$CAPTURES/x299-3xa6000/lspci-nnDvvvxxxx.txt"
	# On arm64, Linux would let the ports of these driverless GPUs sleep.
	guest_boot pcie_port_pm=off
}

setup() {
	need_captures
	guest 'rmmod gpupeer || true; setpci -s 66:08.0 ECAP_ACS+6.w=0' 2>/dev/null
}

@test "x299: the class's files equal what lspci prints" {
	same "$(guest "modprobe gpupeer; ls $CLASS" | xargs)" \
		"$(echo 0000:{00:1f.6,{02,04,1a,67,68}:00.0})"
	class_agrees_with_lspci
}

@test "x299: a user with the module gets root's routes, which are the capture's" {
	report root
	is .snapshot.system.registers config
	is "$NEAR" '["direct","direct"]'
	routes=$(jq -c "$ROUTES" <<<"$output")

	guest 'modprobe gpupeer'
	report user
	is .snapshot.system.registers module
	is "$ROUTES" "$routes"

	run --separate-stderr "$DIAGNOSE" --json --from "$CAPTURES"/x299-3xa6000/lspci-nnD*
	is "$ROUTES" "$routes"
}

@test "x299: a user without the module gets unknown, and is told what to do" {
	report user
	is "$NEAR" '["unknown","unknown"]'
	is .acs_obstructs null
	is '.snapshot.system | [.registers, .module]' '["none","installed"]'
	is 'finding("acs-unreadable") | tostring | test("--load|modprobe")' true
}

@test "x299: a setpci change shows at once" {
	control=$CLASS/0000:67:00.0/hop1/acs_control
	same "$(guest "modprobe gpupeer; cat $control; setpci -s 66:08.0 ECAP_ACS+6.w=1d; cat $control")" \
		$'0x0000\n0x001d'
	report user
	is "$NEAR" '["redirected","redirected"]'
	is 'finding("acs-redirect").devices' '["0000:66:08.0"]'
}

@test "x299: neither the module nor the tool writes a register" {
	before=$(guest "cat $BRIDGE/writes")
	report root
	guest "modprobe gpupeer; grep -r '' $CLASS/*/hop* $CLASS/*/hierarchy_acs >/dev/null"
	report root
	same "$(guest "rmmod gpupeer; cat $BRIDGE/writes")" "$before"
	same "$(guest "setpci -s 66:08.0 ECAP_ACS+6.w=0; cat $BRIDGE/writes")" $((before + 1))
}
