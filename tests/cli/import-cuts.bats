# SPDX-License-Identifier: MIT
# Captures that have lost their start or their end, or that other text runs into.
# shellcheck disable=SC2016 # what is in single quotes is pasted text

load helpers
load import

HEX=$SAMPLES/lspci-hex.txt

cut_is() {
	is '.snapshot.system | "\(.cut) \(.cut_at)"' "$1"
	[ "$1" = "null null" ] || [ "$status" != 0 ]
}

# never_clear FILE COUNT: cuts it at that many seeded places. Only a cut between two functions,
# with no bridge left empty, may leave no trace, and these machines have none after their first GPU.
never_clear() {
	local size length i code

	size=$(wc -c <"$1")
	RANDOM=${SEED:-10}
	for ((i = 0; i < $2; i++)); do
		length=$(((RANDOM << 15 | RANDOM) % size))
		code=0
		head -c "$length" "$1" | "$DIAGNOSE" --from - >report 2>&1 || code=$?
		echo "$1 cut at $length: $code"
		[[ $code == [123] && -s report ]] || return
	done
}

@test "a broken machine's capture, cut anywhere, is never an all-clear" {
	healthy_text | sed '/^05:00.0/,$s/\(LnkSta:.*\)x16/\1x4/' >late-fault
	run -1 "$DIAGNOSE" --from late-fault
	never_clear late-fault 60
	never_clear "$HEX" 30
}

@test "nor is a real one's" {
	need_captures
	never_clear "$CAPTURES/esc8000a-8xrtxpro6000/lspci-vvv.edited-redirect-on.txt" 40
	head -c 65536 "$CAPTURES/esc8000a-8xrtxpro6000/lspci-vvv.txt" >dump
	from dump
	[ "$status" = 3 ]
	is .snapshot.system.cut function
}

@test "half a function, whatever follows it" {
	healthy_text | sed '/^05:00.0/,${/LnkCap/,$d}' >half
	for after in '' '```\n' '\nAny ideas?\n' 'me@box:~$ \n'; do
		printf '%b' "$after" | cat half - >post
		from post
		cut_is "function 0000:05:00.0"
	done
	head -n -4 "$HEX" >half
	from half
	cut_is "function 0000:05:00.0"
}

@test "a switch with no ports, and a live link with nothing behind it" {
	healthy_text | sed '/^02:08.0/,$d; /^00:03.0/,/^$/d' >dump
	from dump
	cut_is "switch 0000:01:00.0"
	healthy_text | sed '/^05:00.0/,$d' >dump
	from dump
	cut_is "link 0000:00:03.0"
	sed -i 's/LLActRep-/LLActRep+/' dump
	from dump
	cut_is "null null"
	sed -i 's/DLActive-/DLActive+/' dump
	from dump
	cut_is "link 0000:00:03.0"
}

@test "a capture that was filtered or abridged is not cut" {
	healthy_text | sed '/^04:00.0/,/^$/d' >filtered
	healthy_text | sed '/^03:00.0/,/^$/{/LnkCap/,/Serial/c ...
}' >abridged
	grep NVIDIA "$TREE" | sed 's/^ *|/ /' >grepped
	sed '/^05:00.0/,$d; /^03:00.0/,/^$/d' <(healthy_text) >one-gpu
	for file in filtered abridged one-gpu; do
		from "$file"
		[ "$status" = 0 ]
	done
	from "$TEXT" grepped
	cut_is "null null"
}

@test "registers before the first heading" {
	healthy_text | sed '1,/ACSCap/d' >dump
	from dump
	cut_is "start 0000:00:03.0"
	tail -n +4 "$HEX" >dump
	from dump
	cut_is "start 0000:00:02.0"
	{
		grep ACSCtl "$TEXT"
		sed '1,/^$/d' "$TEXT"
	} >post
	from post
	cut_is "null null"
}

@test "a tree that promises a branch or a root bus" {
	head -n 3 "$TREE" >tree
	from tree
	cut_is "tree 0000:04:00.0"
	sed '1s/^-/-+-/' "$TREE" >tree
	from tree
	cut_is "tree 0000:05:00.0"
	from tree "$TREE"
	cut_is "null null"
}

@test "nvidia-smi announces more GPUs than any input shows" {
	sed '/05:00.0/,$d' "$SAMPLES/smi-query.txt" >query
	from query
	cut_is "gpus null"
	from query "$TREE"
	cut_is "null null"
}

@test "a cut list beside another is refused, and a quoted excerpt is not" {
	healthy_text | sed '/^02:08.0/,${/LnkCap/,$d}' >before
	healthy_text >after
	from before after
	refused "before, line 1:" "cut short" "after, line 1"
	cat after before >post
	from post
	refused "cut short"
	{
		cat after
		echo "These two look odd:"
		sed -n '/^02:08.0/,/^03:00.0/p' after | head -n -12
	} >post
	alike after post
}

@test "a new capture mends the cut in a saved report" {
	healthy_text >whole
	sed '/^05:00.0/,$d' whole >dump
	run -3 "$DIAGNOSE" --from dump --save saved.json
	run -3 "$DIAGNOSE" --from saved.json --from "$SAMPLES/system.txt"
	run -0 "$DIAGNOSE" --from saved.json --from whole
}

@test "text that runs into the first line drops no device" {
	sed '1,/^$/d' "$TEXT" >text
	sed '1,/^$/d' "$HEX" >hex
	lspci -F hex -D >list
	for file in text hex list "$TREE"; do
		for glue in '```' '```console' '<pre><code>' 'Here it is: ' 'me@box:~$ '; do
			echo "$file $glue"
			printf %s "$glue" | cat - "$file" >post
			alike "$file" post
		done
	done
}

@test "nor does markup around any other format" {
	for file in "$SAMPLES"/{de,nv,p2,si,sm,t}*.txt "$TREE"; do
		sed '1s/^/<pre><code>/; $s,$,</code></pre>,' "$file" >post
		alike "$file" post
		sed '1s/^/```/; $s/$/```/' "$file" >post
		alike "$file" post
	done
}

@test "prose that quotes a heading adds no device" {
	echo 'My other box has 81:00.0 3D controller: NVIDIA Corporation GA100 in it.' | cat "$TEXT" - >post
	alike "$TEXT" post
}
