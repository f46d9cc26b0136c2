# SPDX-License-Identifier: MIT
# shellcheck shell=bash
# What every bats file starts from.

bats_require_minimum_version 1.5.0

ROOT=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
BUILD=${BUILD:-$ROOT/build}
DIAGNOSE=$BUILD/gpupeer-diagnose
CAPTURES=$ROOT/../shared/captures
export ROOT BUILD DIAGNOSE CAPTURES

need_captures() {
	[ -d "$CAPTURES" ] || skip "no captures of real machines in ../shared/captures"
}

# machine NAME: prints the path of a modelled machine's saved report.
machine() {
	local file=$BATS_RUN_TMPDIR/$1.json part=$BATS_RUN_TMPDIR/$BASHPID.part

	if [ ! -s "$file" ]; then
		"$ROOT/tests/machines/emit" "$1" >"$part" || return
		mv "$part" "$file"
	fi
	echo "$file"
}

# diagnose NAME [OPTION...]: runs the tool on a modelled machine, with the JSON in $output.
diagnose() {
	local file
	file=$(machine "$1")
	run --separate-stderr "$DIAGNOSE" --json --from "$file" "${@:2}"
}

# is FILTER VALUE: fails, showing both, unless the jq filter gives VALUE from the JSON in $output.
# In a filter, finding("code") is each finding with that code.
is() {
	local got
	# shellcheck disable=SC2016,SC2154 # $code is jq's; bats sets $output
	got=$(jq -cr 'def finding($code): .findings[] | select(.code == $code); '"$1" <<<"$output")
	[ "$got" = "$2" ] && return
	printf '%s\n  is: %s\n  expected: %s\n' "$1" "$got" "$2" >&2
	return 1
}
