# SPDX-License-Identifier: MIT
# shellcheck shell=bash disable=SC2034
# What the tests of installation share.

# shellcheck source=tests/cli/helpers.bash
source "$(dirname "${BASH_SOURCE[0]}")/../cli/helpers.bash"

INSTALL=$ROOT/tests/install
VERSION=$(sed -n "s/^  version: '\(.*\)',$/\1/p" "$ROOT/meson.build")

# copy_source DIR: the working tree as it stands, without what git ignores.
copy_source() {
	mkdir -p "$1"
	git -C "$ROOT" ls-files -z --cached --others --exclude-standard |
		tar -C "$ROOT" --null --ignore-failed-read -T - -c | tar -C "$1" -x
}

# inside ROOT DIR <SCRIPT: runs the script in a throwaway copy of that root, sharing DIR.
inside() {
	"$INSTALL/enter" "$1" "$2" bash -euxo pipefail -c "$(cat)"
}

# build_debs ROOT DIR [OPTION...]: leaves the packages in DIR. A compiler's warning fails it.
build_debs() {
	copy_source "$2/gpupeer"
	inside "$1" "$2" <<-END
		cd gpupeer
		DEB_BUILD_OPTIONS='terse noautodbgsym' DEB_CFLAGS_APPEND='-Werror -g0' \\
			dpkg-buildpackage --no-sign ${*:3}
	END
}

# a_capture: prints the path of lspci's output for a machine where ACS is in the way. It is of a real
# machine where those are at hand.
a_capture() {
	local file=$CAPTURES/sys4028gr-2xv100-6xtitanx/lspci-vvv.abridged.txt

	if [ ! -f "$file" ]; then
		file=$BATS_RUN_TMPDIR/two-redirected.txt
		"$ROOT/tests/machines/configspace.py" <"$(machine two-redirected)" >"$file"
	fi
	echo "$file"
}

# documented PAGE PATTERN: the block of code in docs/PAGE.md that matches, so that tests run what
# the manual says.
documented() {
	awk -v pattern="$2" '
		/^```/ { if (inside && block ~ pattern) { printf "%s", block; found = 1; exit }
			 inside = !inside; block = ""; next }
		{ block = block $0 "\n" }
		END { exit !found }' "$ROOT/docs/$1.md"
}

# eventually COMMAND...: tries it for up to a minute.
eventually() {
	local tries=300

	until "$@"; do
		((--tries)) || return
		sleep 0.2
	done
}

# stage DIR: installs the build as DIR/usr.
stage() {
	DESTDIR=$1/staged meson install -C "$BUILD" --no-rebuild --quiet
	mv "$(dirname "$(find "$1/staged" -type d -name bin)")" "$1/usr"
}
