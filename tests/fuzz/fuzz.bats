#!/usr/bin/env bats
# SPDX-License-Identifier: MIT
# A short, seeded run of each fuzzer, which also replays everything in finds/.

load ../cli/helpers

setup_file() {
	rm -rf "$BUILD"/fuzz/*.corpus
}

fuzz() {
	run -0 "$BATS_TEST_DIRNAME/run" "$1" -seed=1 -runs=1000 -max_len=4096
	[[ $output == *"Done "*" runs"* ]]
}

@test "lspci's text and hex" {
	fuzz lspci
}

@test "lspci's tree" {
	fuzz tree
}

@test "the kernel's log" {
	fuzz system
}

@test "nvidia-smi -q" {
	fuzz query
}

@test "nvidia-smi topo" {
	fuzz topo
}

@test "nvidia-smi nvlink" {
	fuzz nvlink
}

@test "deviceQuery and simpleP2P" {
	fuzz samples
}

@test "p2pBandwidthLatencyTest" {
	fuzz bandwidth
}

@test "nvbandwidth" {
	fuzz nvbandwidth
}

@test "the saved report" {
	fuzz report
}

@test "all readers, and the joining" {
	fuzz all
}
