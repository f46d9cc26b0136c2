# SPDX-License-Identifier: MIT
# The module and the QEMU tests on the oldest and newest kernels that Debian has, on those between,
# and on arm64.

load helpers

# shown COMMAND...: shows its tests as they pass.
shown() {
	"$@" | sed -u 's/^/# /' >&3
	[ "${PIPESTATUS[0]}" -eq 0 ]
}

# kernel_works ROOT PATTERN: a kernel's build tools run only in its own release, so the tree that
# tests/vm is given is a makefile that goes there.
kernel_works() {
	local tree release kernel

	tree=$("$INSTALL/root" "$1")
	release=$(basename "$(compgen -G "$tree/lib/modules/$2")")
	kernel=$BATS_TEST_TMPDIR/$release
	mkdir -p "$kernel/build"
	cp -L "$tree/boot/vmlinuz-$release" "$kernel/vmlinuz"
	ln -s "$tree/lib/modules/$release" "$kernel/modules"
	# shellcheck disable=SC2016 # for make
	printf 'modules:\n\t%s %s $(M) make -s -C %s M=$(M) W=1 KCFLAGS=-Werror %s modules\n' \
		"$INSTALL/enter" "$1" "/lib/modules/$release/build" CONFIG_DEBUG_INFO_BTF_MODULES= \
		>"$kernel/build/Makefile"

	run -0 "$ROOT/tests/vm/modules" "$kernel" "$BATS_TEST_TMPDIR/modules"
	run -1 grep -i warning <<<"$output"
	KERNELS=$kernel shown "$ROOT/tests/vm/run"
}

@test "Debian 11's 5.10" {
	kernel_works bullseye '5.10.*'
}

@test "Debian 12's 6.1" {
	kernel_works bookworm '6.1.*'
}

@test "Debian 12's 6.12" {
	kernel_works bookworm '6.12.*'
}

@test "the newest kernel in Debian 13's backports" {
	kernel_works trixie '*'
}

@test "the fallbacks for Ubuntu 20.04 and RHEL 8, in this machine's kernels" {
	FALLBACKS=1 shown "$ROOT/tests/vm/run" module real
}

@test "arm64" {
	shown "$ROOT/tests/vm/arm64"
}
