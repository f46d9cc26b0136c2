# SPDX-License-Identifier: MIT
# shellcheck shell=bash
# Runs the tool on a modelled machine with the simulated driver. README.md lists the settings.
# Load it after tests/cli/helpers.bash.

# sim_prepare MACHINE [SETTING...]: sets the array SIM to the command that runs the tool there,
# and SIM_LOG to the file in which the driver notes what it is asked to do.
sim_prepare() {
	local folder=$BATS_TEST_TMPDIR/driver file
	file=$(machine "$1") || return
	shift
	SIM_LOG=$folder/log
	rm -rf "$folder"
	mkdir "$folder"
	touch "$SIM_LOG"
	ln -s "$BUILD/tests/sim/libsimulated-driver.so" "$folder/libnvidia-ml.so.1"
	if [[ " $* " == *" no-cuda "* ]]; then
		touch "$folder/libcuda.so.1" # found before a real one, and fails to load
	else
		ln -s libnvidia-ml.so.1 "$folder/libcuda.so.1"
	fi
	SIM=(env LD_LIBRARY_PATH="$folder" SIM_MACHINE="$file" SIM_LOG="$SIM_LOG"
		SIM_SETTINGS="$(printf '%s\n' "$@")" "$BUILD/tests/sim/gpupeer-sim")
}

# simulate MACHINE [SETTING...] [-- OPTION...]: sets $status, $output and $stderr as `run` does.
# The options are --json unless any are given. Fails if the driver was misused.
simulate() {
	local settings=()

	while [ $# -gt 0 ] && [ "$1" != -- ]; do
		settings+=("$1")
		shift
	done
	[ $# -gt 0 ] || set -- -- --json
	sim_prepare "${settings[@]}" || return
	run --separate-stderr "${SIM[@]}" "${@:2}"
	! grep -m5 '^misuse' "$SIM_LOG" >&2
}

unset CUDA_VISIBLE_DEVICES
