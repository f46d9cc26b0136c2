# SPDX-License-Identifier: MIT
# shellcheck shell=bash
# Runs the tool on a modelled machine with the simulated driver. README.md lists the settings.
# Load it after tests/cli/helpers.bash.

. "$ROOT/tests/sim/driver.bash"

# sim_prepare MACHINE [SETTING...]: sets SIM and SIM_LOG as sim_command does. MACHINE may be a file.
sim_prepare() {
	local file=$1

	[ -f "$file" ] || file=$(machine "$1") || return
	sim_command "$BATS_TEST_TMPDIR/driver" "$file" "${@:2}"
}

# simulate MACHINE [SETTING...] [-- OPTION...]: sets $status, $output and $stderr as `run` does.
# The options are --json unless any are given. Fails on a crash, or if the driver was misused.
simulate() {
	local settings=()

	while [ $# -gt 0 ] && [ "$1" != -- ]; do
		settings+=("$1")
		shift
	done
	[ $# -gt 0 ] || set -- -- --json
	sim_prepare "${settings[@]}" || return
	run --separate-stderr "${SIM[@]}" "${@:2}"
	answered || return
	! grep -m5 '^misuse' "$SIM_LOG" >&2
}

unset CUDA_VISIBLE_DEVICES
