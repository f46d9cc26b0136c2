# SPDX-License-Identifier: MIT
# shellcheck shell=bash
# Questions about a simulated run, in terms of the GPUs' numbers. Load it after simulate.bash.

# said FILTER VALUE: like `is`, with more words.
#   peer(A; B), pair(A; B): the driver's record of that pair, and the diagnosis of it
#   gpu(A), flows: a GPU's record; each measurement, with .from and .to as numbers or "host"
said() {
	# shellcheck disable=SC2016 # the variables are jq's
	is '[.snapshot.gpus[].id] as $ids |
	    def at($a; $b): select(.from == $ids[$a] and .to == $ids[$b]);
	    def peer($a; $b): .snapshot.peers[] | at($a; $b);
	    def pair($a; $b): .pairs[] | at($a; $b);
	    def gpu($a): .snapshot.gpus[$a];
	    def flows: .measurements[] | (.from, .to) |= (. as $id | $ids | index($id) // $id);
	    '"$1" "$2"
}

# verdicts "COUNT VERDICT, ...": of all the pairs.
verdicts() {
	is '[.pairs | group_by(.verdict)[] | "\(length) \(.[0].verdict)"] | join(", ")' "$1"
}

# logged PATTERN: prints how many lines of the driver's log match.
logged() {
	grep -cE "$1" "$SIM_LOG" || true
}

# await_log PATTERN: prints the first line of the driver's log that matches, once there is one.
# It waits for $PATIENCE seconds.
await_log() {
	for _ in $(seq $((${PATIENCE:-30} * 20))); do
		grep -m1 -E "$1" "$SIM_LOG" && return
		sleep 0.05
	done
	return 1
}
