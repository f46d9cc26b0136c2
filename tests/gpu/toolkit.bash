# SPDX-License-Identifier: MIT
# shellcheck shell=bash
# Finds the parts of the CUDA Toolkit, or skips.

PATH=$PATH:${CUDA_HOME:-/usr/local/cuda}/bin

need_program() {
	command -v "$1" >/dev/null || skip "no $1 from the CUDA Toolkit"
}

# find_header NAME [FOLDER...]: sets $HEADERS to a folder that holds it.
find_header() {
	for HEADERS in "${CUDA_HOME:-/usr/local/cuda}/include" /usr/include "${@:2}"; do
		[ ! -f "$HEADERS/$1" ] || return 0
	done
	return 1
}
