#!/usr/bin/env bats
# SPDX-License-Identifier: MIT
# Noise, and flows that slow each other, with the simulated driver. Its figures are made up.

load helpers
load ../sim/simulate
load ../sim/queries

FIRST='first(flows | select(.from == 0 and .to == 1))'

@test "a figure is the median of its rounds, and unsteady rounds earn more of them" {
	simulate two-direct rate=26 jitter@0:1=0.95
	causes ""
	said "$FIRST | [.gbps, .slowest_gbps, .fastest_gbps]" '[24.7,24.7,26]'
	said '[flows | select(.mode == "alone")] | group_by(.from == 0 and .to == 1) | map(map(.rounds) | max > 3)' '[false,true]'
}

@test "a noisy figure is slow only if its fastest round is, and may be too noisy to judge" {
	simulate two-direct jitter@0:1=0.6
	[ "$status" = 0 ]
	causes "" noisy
	simulate two-direct jitter@0:1=0.2
	[ "$status" = 3 ]
	causes "" noisy
	is .doubts '["noisy"]'
	simulate two-direct rate@0:1=5 jitter@0:1=0.5
	causes slow
}

@test "a start gate that times out is reported" {
	simulate two-direct gate-timeout@1
	said '[flows | select(.mode == "alone") | [.from, .gate_timed_out]] | unique' '[[0,null],[1,true]]'
	is 'finding("noisy").evidence[0] | test("the start gate timed out")' true
}

@test "in a pattern, one slow path neither hides nor drags down the others" {
	simulate four-on-two-switches rate-together@0:2=1 -- --json --full
	said '[flows | select(.slow) | [.from, .to]] | unique' '[[0,2]]'
}

@test "kernels that share a GPU are not blamed for the slowest of them" {
	simulate three-on-a-switch rate@0:2=2 -- --json --flows 0:1,0:2
	said '[flows | select(.pattern) | [.engine, .gbps]]' '[["sm",2],["sm",2]]'
	said '[pair(0; 1), pair(0; 2) | .verdict]' '["verified","degraded"]'
	simulate three-on-a-switch rate-together@0:2=2 -- --json --flows 0:1,0:2
	causes slow
}

@test "the floors lie under NVIDIA's published figures, and not far under" {
	simulate one-gpu rate-both@0:host=11
	causes ""
	amend lowest-amd-socket .
	jq '.measurements[1].gbps = 7' <<<"$output" >"$BATS_TEST_TMPDIR/slow-read.json"
	run -1 "$DIAGNOSE" --json --from "$BATS_TEST_TMPDIR/slow-read.json"
	causes slow
}
