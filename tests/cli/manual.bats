# SPDX-License-Identifier: MIT
# The manual and the layout of the source say what is so.

load helpers

setup() {
	cd "$ROOT" || return
}

@test "the tables of docs/findings.md are the catalogue's; tools/list-findings rewrites them" {
	run -0 "$BUILD/list-findings"
	diff <(sed '1,/^<!-- The tables below/d' docs/findings.md) - <<<"$output"
}

@test "the examples in the manual print what they show" {
	cp -r --parents examples tests/posted "$BATS_TEST_TMPDIR"
	cd "$BATS_TEST_TMPDIR"
	PATH=$BUILD:$PATH LC_ALL=C.UTF-8 "$ROOT/tests/cli/run-examples" "$ROOT"/docs/*.md
}

@test "the README's report is what its capture gives" {
	need_captures
	cd "$BATS_TEST_TMPDIR"
	ln -s "$CAPTURES/sys4028gr-2xv100-6xtitanx/lspci-vvv.abridged.txt" sys4028gr.txt
	PATH=$BUILD:$PATH LC_ALL=C.UTF-8 "$ROOT/tests/cli/run-examples" "$ROOT/README.md"
}

@test "every link in the manual leads to a file and a heading" {
	local page link target
	for page in README.md docs/*.md; do
		while read -r link; do
			target=${link%%#*}
			target=$(dirname "$page")/${target:-$(basename "$page")}
			echo "$page: $link"
			[ -e "$target" ]
			[[ $link != *'#'* ]] ||
				sed -n 's/^##* //p' "$target" | tr 'A-Z ' 'a-z-' | tr -cd 'a-z0-9_\n-' |
				grep -qx -- "${link#*#}"
		done < <(grep -oP '\]\(\K(?!http)[^)]+' "$page")
	done
}

@test "each row of a table in the manual has as many cells as its heading" {
	# shellcheck disable=SC2016 # awk's $0
	run -0 awk -F '|' '!/^\|/ { cells = 0; next }
		{ gsub(/\\\|/, "") }
		!cells { cells = NF }
		NF != cells { print FILENAME ": " $0 }' ./*.md docs/*.md
	[ -z "$output" ]
}

@test "the README lists every page of the manual" {
	for page in docs/*.md; do
		grep -qF "($page)" README.md
	done
}

@test "the bundled example is the modelled machine of its name" {
	cmp examples/acs-redirect.json "$(machine eight-redirected)"
}


@test "the version is the same everywhere" {
	local version
	version=$("$DIAGNOSE" --version | cut -d' ' -f2)
	grep -qx "PACKAGE_VERSION=\"$version\"" dkms.conf
	grep -qF "MODULE_VERSION(\"$version\")" kmod/class.c
	[ "$(grep -m1 '^## [0-9]' CHANGELOG.md)" = "## $version" ]
}

@test "with no GPU, tools/run says so, diagnoses the example and exits 0" {
	[ ! -e /dev/nvidiactl ] && ! grep -qsx 0x10de /sys/bus/pci/devices/*/vendor ||
		skip "this machine has NVIDIA hardware"
	run -0 tools/run
	[[ $output = *"no NVIDIA GPU"*"ACS is in the way"*"modelled machine"* ]]
}
