# SPDX-License-Identifier: MIT
# What people post: each gets what failed, the first suspect, and the command that settles it.
# shellcheck disable=SC2154 # bats sets $output

load helpers

@test "every posted report gets its result" {
	local file wanted code suspect command count=0

	while IFS=$'\t' read -r file _ wanted code suspect command; do
		echo "$file"
		run "-$wanted" --separate-stderr "$DIAGNOSE" --json --from "$ROOT/tests/posted/$file"
		is "finding(\"$code\").suspects[0].code" "$suspect"
		is .next.command "$command"
		((++count))
	done < <(tail -n +2 "$ROOT/tests/posted/index.tsv")
	[ "$count" = "$(find "$ROOT/tests/posted" -name '*.txt' | wc -l)" ]
}
