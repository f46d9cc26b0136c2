# SPDX-License-Identifier: MIT
# What the tool says from inside a container.

load helpers
load ../sim/simulate

# without_hwdb FILTER: the path of a machine of eight GPUs and no PCI names, changed by the filter.
without_hwdb() {
	jq "del(.snapshot.functions[].name) | .snapshot |= ($1)" "$(machine eight-direct)" \
		>"$BATS_TEST_TMPDIR/machine"
	echo "$BATS_TEST_TMPDIR/machine"
}

@test "with no hwdb, the GPUs that were not let in take the driver's name for the same board" {
	simulate "$(without_hwdb .)" hidden@1-7 -- --passive
	[[ $output == *A100* ]]
	[[ $output != *'[10de:'* ]]
}

@test "another board with the same chip does not take that name" {
	# shellcheck disable=SC2016 # jq's
	simulate "$(without_hwdb '.gpus[7].id as $last |
		(.functions[] | select(.address == $last).subdevice) = "0x1234"')" hidden@1-7 -- \
		--passive --json
	is '[.snapshot.functions[].name | values] | length' 7
}

@test "withheld GPUs come with what to grant, and those that the variable hides do not" {
	local hide='.gpus[1] += {visible: false} | .gpus[1].hidden_by = '

	amend two-direct "$hide"'"device-node"'
	is '.not_checked | tostring | test("hidden from CUDA.*give the container")' true
	amend two-direct "$hide"'"variable"'
	is '.not_checked | tostring | [test("hidden from CUDA"), test("container")]' '[true,false]'
}

@test "unreadable registers come with both grants that would show them" {
	amend one-port-unreadable '.system += {live: true, registers: "none"}'
	is 'finding("acs-unreadable").action | test("module .* on the host.* CAP_SYS_ADMIN")' true
}
