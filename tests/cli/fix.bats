# SPDX-License-Identifier: MIT
# The fix for ACS. tests/vm runs it in real kernels.

load helpers

FIRST=0000:00:01.0/00.0/00.0
SECOND=0000:00:01.0/00.0/01.0

with_cmdline() {
	amend two-redirected ".system.cmdline = $(jq -n --arg line "$1" '$line')"
}

@test "the fix clears three bits of the deciding ports, and can be undone" {
	diagnose two-redirected
	is '.fix.commands[]' "setpci -s 0000:02:00.0 ECAP_ACS+6.w=0000:002c
setpci -s 0000:02:01.0 ECAP_ACS+6.w=0000:002c"
	is '.fix.undo[0]' "setpci -s 0000:02:00.0 ECAP_ACS+6.w=000c:002c"
	is .fix.kernel_parameter "pci=disable_acs_redir=$FIRST;$SECOND"
	is .fix.iommu_step null
}

@test "the GRUB line is shell that keeps what was there and quotes the semicolons" {
	diagnose two-redirected
	GRUB_CMDLINE_LINUX=quiet
	eval "$(jq -r .fix.grub <<<"$output")"
	[ "$GRUB_CMDLINE_LINUX" = "quiet pci='disable_acs_redir=$FIRST;$SECOND'" ]
}

@test "the parameter is merged with the pci= options in force" {
	with_cmdline "pci=realloc=off,disable_acs_redir=pci:10B5:8747;80:2.0/0.0 iommu=pt pci=noaer"
	is .fix.kernel_parameter \
		"pci=disable_acs_redir=pci:10b5:8747;0000:80:02.0/00.0;$FIRST;$SECOND,realloc=off,noaer"
}

@test "a selector that already names a port is not repeated" {
	with_cmdline "pci=disable_acs_redir=02:00.0"
	is .fix.kernel_parameter "pci=disable_acs_redir=0000:02:00.0;$SECOND"
}

@test "no text of the command line reaches a printed command" {
	# shellcheck disable=SC2016 # it must stay text
	with_cmdline 'pci=disable_acs_redir=05:00.0;$(reboot);x'
	is .fix.kernel_parameter "pci=disable_acs_redir=0000:05:00.0;$FIRST;$SECOND"
	is '.fix | tostring | test("reboot\\)")' false
	# shellcheck disable=SC2016
	for option in 'realloc=`halt`' "'halt'" 'a&halt'; do
		with_cmdline "pci=$option"
		is '.fix | [.kernel_parameter, (tostring | test("halt"))]' '[null,false]'
	done
}

@test "every other pci= option is carried over as it was typed" {
	local others=hpmemsize=128m,hpmmioprefsize=1T,biosirq,resource_alignment=12@pci:8086:9c22
	with_cmdline "pci=$others"
	is .fix.kernel_parameter "pci=disable_acs_redir=$FIRST;$SECOND,$others"
}

@test "a boot option that did not take effect is explained" {
	local meaning='finding("boot-option-ignored").meaning'
	with_cmdline "pci=disable_acs_redir=0000:09:00.0"
	is "$meaning"' | test("does not name them")' true
	with_cmdline "pci=disable_acs_redir=bogus;$FIRST"
	is "$meaning"' | test("malformed")' true
	with_cmdline "pci=disable_acs_redir=$FIRST pci=disable_acs_redir=09:00.0"
	is "$meaning"' | test("only the last")' true
	with_cmdline "pci=disable_acs_redir=pci:1000:0"
	is "$meaning"' | test("set the bits again")' true
	amend translating '.system.cmdline = "iommu=pt"'
	is 'finding("boot-option-ignored").summary | test("passthrough")' true
}

@test "the parameter is extended to ports that would lose upstream forwarding" {
	diagnose cascade-with-drives
	is .fix.ports '["0000:02:00.0","0000:02:01.0"]'
	is '.fix.parameter_ports - .fix.ports' '["0000:05:00.0","0000:05:01.0","0000:05:02.0"]'
	is '.fix.commands | length' 2
}

@test "it is not extended where the firmware set the bits, which the kernel keeps" {
	amend cascade-with-drives '.functions[].iommu = "off"'
	is '.fix.parameter_ports == .fix.ports' true
}

@test "the parameter is withheld where it cannot be shown safe or would not work" {
	local withheld='.fix | [.kernel_parameter, .grub, .grubby, (.commands | length)]'
	amend cascade-with-drives 'at("05:01.0").acs = "unreadable"'
	is "$withheld" '[null,null,null,2]'
	with_cmdline "pci=config_acs=xx111x1@02:00.0"
	is "$withheld" '[null,null,null,2]'
	amend two-redirected '.system.cmdline_length = 2000'
	is "$withheld" '[null,null,null,2]'
}

@test "the fix is withheld from ports above a device that a guest holds" {
	amend cascade-with-drives 'at("07:00.0").driver = "vfio-pci"'
	is '[.fix, finding("fix-withheld").devices]' '[null,["0000:07:00.0"]]'
	is 'finding("acs-redirect").action | startswith("Do not clear")' true
	amend two-redirected 'at("02:01.0").subordinate_bus = 5 |
		.functions += [{address: "0000:05:00.1", driver: "mlx5_vfio_pci", virtual_function: true}]'
	is .fix null
}

@test "a guest's device under a port that keeps its ACS does not stop the fix" {
	amend cascade-with-drives 'at("0a:00.0").driver = "vfio-pci"'
	is '.fix.ports | length' 2
}

@test "the fix is withheld from a Data Direct layout" {
	diagnose data-direct
	is '[.fix, (finding("fix-withheld").summary | test("Data Direct"))]' '[null,true]'
}

@test "under a translating IOMMU both steps are given, as the platform spells them" {
	diagnose translating
	causes "acs-redirect iommu-translating"
	is '.fix | [.iommu_step, .grub, .grubby] | map(test("iommu=pt"))' '[true,true,true]'
	amend translating '.system.cpu = "arm"'
	is '.fix.grub | test("iommu.passthrough=1")' true
}

@test "passthrough is never advised on Grace" {
	amend translating '.system.cpu = "grace"'
	is '[.fix, (del(.snapshot) | tostring | test("iommu=pt|passthrough"))]' '[null,false]'
}

@test "lockdown is named" {
	amend two-redirected '.system.lockdown = true'
	is '.fix.commands_caveat | test("will refuse setpci")' true
}
