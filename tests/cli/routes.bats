# SPDX-License-Identifier: MIT
# Routes, ACS findings and verdicts on modelled machines.

load helpers

routes() {
	is '[.pairs[] | "\(.write)/\(.read)/\(.verdict)"] | join(" ")' "$*"
}

@test "source validation redirects nothing" {
	diagnose source-validation-only
	routes direct/direct/clear direct/direct/clear
	is '[.status, .acs_obstructs, .fix]' '[0,false,null]'
	[ "$status" = 0 ]
}

@test "a redirect is per direction, and names the deciding port alone" {
	diagnose one-port-redirects
	routes redirected/redirected/degraded direct/direct/clear
	is 'finding("acs-redirect").devices' '["0000:02:00.0"]'
	[ "$status" = 1 ]
}

@test "completion redirect detours only reads of the GPU below it" {
	diagnose completions-redirected
	routes direct/redirected/degraded direct/direct/clear
	is 'finding("acs-redirect") | [.certainty, .devices]' '["likely",["0000:02:01.0"]]'
}

@test "the egress vector blocks, and a clear bit overrides ReqRedir" {
	diagnose egress-blocked
	routes blocked/blocked/broken direct/direct/clear
	causes acs-egress-block
	is .fix.undo '["setpci -s 0000:02:00.0 ECAP_ACS+6.w=0020:002c"]'
}

@test "egress control with no visible vector is unknown" {
	diagnose egress-vector-hidden
	routes unknown/unknown/unknown direct/direct/clear
	is '[.status, .acs_obstructs]' '[3,null]'
}

@test "an unreadable port is never direct, and a port without ACS is" {
	diagnose one-port-unreadable
	routes unknown/unknown/unknown direct/unknown/unknown
	is 'finding("acs-unreadable") | [.devices, .command]' \
		'[["0000:02:00.0"],"sudo lspci -nnDvvvxxxx >lspci.txt"]'
	[ "$status" = 3 ]
}

@test "the advice for unreadable registers fits the module's state" {
	local live='.system += {live: true, registers: "none"} | .system.module = '
	amend one-port-unreadable "$live"'"installed"'
	is 'finding("acs-unreadable").command' 'sudo modprobe gpupeer'
	amend one-port-unreadable "$live"'"installed" | .system.lockdown = true'
	is 'finding("acs-unreadable").command' 'sudo gpupeer-diagnose --load --passive'
	amend one-port-unreadable "$live"'"not-built"'
	is 'finding("acs-unreadable").command | test("dkms autoinstall")' true
	amend one-port-unreadable 'at("02:00.0").asleep = true'
	is 'finding("acs-unreadable").summary | test("asleep")' true
}

@test "bridges that do not reach a root port give no route" {
	amend two-direct 'del(at("00:01.0"))'
	routes unknown/unknown/unknown unknown/unknown/unknown
}

@test "a redirect that nothing forwards puts the pair at risk, until a test passes" {
	diagnose unforwarded
	routes redirected/redirected/at-risk redirected/redirected/at-risk
	is 'finding("acs-no-upstream-forwarding").devices' '["0000:00:01.0"]'
	amend unforwarded '.peers = [[.gpus[].id] | (., reverse) | {from: .[0], to: .[1], test: "passed"}]'
	routes redirected/redirected/degraded redirected/redirected/degraded
	causes acs-redirect acs-no-upstream-forwarding
}

@test "in a cascade only the joining switch decides" {
	local by_path='[.pairs[] | "\(.path) \(.write)"] | unique | join(", ")'
	diagnose cascade-upper-redirects
	is "$by_path" "PIX direct, PXB redirected"
	is '.fix.ports' '["0000:02:00.0","0000:02:01.0"]'
	diagnose cascade-lower-redirects
	is "$by_path" "PIX redirected, PXB direct"
	is '.fix.ports | length' 4
}

@test "redirect on root ports is no fault" {
	diagnose root-ports-redirect
	routes root/root/clear root/root/clear
	causes ""
	is '[.acs_obstructs, .fix]' '[false,null]'
}

@test "who set the bits follows from the IOMMU" {
	diagnose two-redirected
	is 'finding("acs-redirect").meaning | test("Linux sets")' true
	diagnose one-port-redirects
	is 'finding("acs-redirect").meaning | test("firmware set")' true
	amend one-port-redirects '.system += {cpu: "amd", cmdline: "amd_iommu=off"}'
	is 'finding("acs-redirect").meaning | test("even with amd_iommu=off")' true
}

@test "ACS is not in the way of pairs that are refused or on NVLink" {
	local both='[.gpus[].id] | (., reverse) | {from: .[0], to: .[1]}'
	amend two-redirected ".peers = [$both | .nvlink = true]"
	routes redirected/redirected/clear redirected/redirected/clear
	is '[.status, .acs_obstructs, .fix]' '[0,false,null]'
	amend two-redirected ".peers = [$both | .access = false]"
	causes driver-refuses
	is '[.acs_obstructs, .fix]' '[false,null]'
}

@test "a guest's ports say nothing" {
	amend two-redirected '.system.guest = true'
	routes unknown/unknown/unknown unknown/unknown/unknown
	causes "" virtual-machine
	is '[.status, .acs_obstructs, .fix, .pairs[0].path, .pairs[0].expected]' '[3,null,null,"PIX",null]'
}

@test "GPUs hidden from CUDA are listed and do not count" {
	amend three-on-a-switch '(at("00:01.0"), at("02:02.0")).acs_control = "0x001d" |
		.gpus[2] += {visible: false, hidden_by: "variable"}'
	causes "" acs-redirect
	is '[.status, (.pairs | length), .basis.pairs]' '[0,6,2]'
}

@test "a GPU that an older report calls invisible, with no reason, is could-not-tell" {
	amend two-direct '.gpus[1].visible = false'
	causes ""
	is '[.status, (.doubts | index("gpu-unexplained") != null)]' '[3,true]'
}

@test "no GPU is could-not-tell" {
	diagnose no-gpu
	[ "$status" = 3 ]
}

@test "an adapter on a GPU's switch counts in the answer and the fix" {
	diagnose hgx
	is '[.status, .acs_obstructs, (.adapter_pairs | length), (.nearest_adapters | length)]' \
		'[0,false,16,8]'
	diagnose hgx-redirected
	is '[.status, .acs_obstructs, (.fix.ports | length)]' '[1,true,16]'
	is '[.pairs[].verdict] | unique' '["clear"]'
}

@test "DirectTrans helps only an adapter that uses ATS" {
	diagnose adapter-with-ats
	is '[.adapter_pairs[] | .write, .read] | unique' '["direct"]'
	causes ""
	is 'finding("ats-direct").severity' note
	diagnose adapter-without-ats
	is '[.adapter_pairs[].write]' '["direct","redirected"]'
	diagnose adapter-ats-blocked
	causes ats-blocked
}

@test "hgx-8xh100: each GPU pairs with the adapter on its switch, and redirect there is in the way" {
	need_captures
	local capture=$CAPTURES/hgx-8xh100/lspci-vvv.txt
	run -0 "$DIAGNOSE" --json --from "$capture"
	is '[.nearest_adapters[] | .gpu[5:7] + ">" + .adapter[5:7]] | join(" ")' \
		"19>1a 3b>3c 4c>4d 5d>5e 9b>9c bb>bc cb>cc db>dc"
	is '[.adapter_pairs[].write] | unique' '["direct"]'

	sed '/ACSCtl:/s/\(ReqRedir\|CmpltRedir\|UpstreamFwd\)-/\1+/g' "$capture" >"$BATS_TEST_TMPDIR/on.txt"
	run -1 "$DIAGNOSE" --json --from "$BATS_TEST_TMPDIR/on.txt"
	is '[.acs_obstructs, (.answer | startswith("ACS is in the way"))]' '[true,true]'
	is '.fix.ports | length' 18
}
