# SPDX-License-Identifier: MIT
# Each way to install gpupeer, and to remove it, in throwaway Debian roots.

load helpers

setup() {
	WORK=$BATS_TEST_TMPDIR
	cp "$(a_capture)" "$WORK/capture"
	cat >"$WORK/checks" <<-'END'
		diagnoses() {
			(cd / && "$@" --brief --from "$OLDPWD/capture") >answer || [ $? -eq 1 ]
			grep '^problem: acs-redirect: ' answer
		}
		has_module_for_each_kernel() {
			for kernel in /lib/modules/*; do
				modinfo -k "${kernel##*/}" -F alias gpupeer | grep -i v000010DE
			done
		}
		leaves_nothing() {
			find / -xdev -path "$PWD" -prune -o -name '*gpupeer*' -print >left
			grep -l gpupeer /lib/modules/*/modules.{dep,alias} >>left || true
			diff /dev/null left
		}
	END
}

packages_work_on() {
	build_debs "$1" "$WORK"
	inside "$1" "$WORK" <<-'END'
		. ./checks
		dpkg --install gpupeer_*.deb
		diagnoses gpupeer-diagnose
		test -f /usr/share/man/man1/gpupeer-diagnose.1.gz
		dpkg --install gpupeer-dkms_*.deb
		has_module_for_each_kernel
		dpkg --purge gpupeer gpupeer-dkms
		leaves_nothing
	END
}

@test "the packages build, install and purge on Debian 11" {
	packages_work_on bullseye
}

@test "the packages build, install and purge on Debian 12, and lintian finds nothing" {
	packages_work_on bookworm
	inside bookworm "$WORK" <<<'lintian --allow-root --display-info --fail-on error,warning,info *.changes'
}

@test "the packages build, install and purge on Debian 13" {
	packages_work_on trixie
}

@test "the package cross-builds for arm64, and its program runs" {
	build_debs arm64 "$WORK" --host-arch arm64 -B
	inside arm64 "$WORK" <<-'END'
		. ./checks
		dpkg-deb --extract gpupeer_*_arm64.deb /opt
		diagnoses qemu-aarch64 /opt/usr/bin/gpupeer-diagnose
	END
}

# A repository of the working tree as it stands.
make_origin() {
	copy_source "$WORK/origin"
	git -C "$WORK/origin" init --quiet
	git -C "$WORK/origin" add .
	git -C "$WORK/origin" -c user.name=test -c user.email=test@localhost commit --quiet -m test
}

@test "a clone installs and uninstalls by the documented commands" {
	make_origin
	documented install 'meson install' >"$WORK/install"
	documented install 'uninstall' >"$WORK/uninstall"
	inside bookworm "$WORK" <<-'END'
		. ./checks
		# DKMS builds for the running kernel, and here none of the root's is running.
		rm -r /lib/modules/6.12*
		sudo() {
			[ "$1 $2" != "dkms install" ] || set -- "$@" -k "$(ls /lib/modules)"
			"$@"
		}
		git clone "file://$PWD/origin" clone
		(cd clone && . ../install)
		mv clone away
		diagnoses gpupeer-diagnose
		has_module_for_each_kernel
		mv away clone
		(cd clone && . ../uninstall)
		leaves_nothing
	END
}

# Debian's rpm knows of no installed package, hence --nodeps.
@test "the RPMs build by the documented commands, install and erase" {
	make_origin
	documented install rpmbuild >"$WORK/build"
	inside bookworm "$WORK" <<-'END'
		. ./checks
		rpmbuild() { command rpmbuild --nodeps "$@"; }
		(cd origin && . ../build)
		rpm --install --nodeps ~/rpmbuild/RPMS/*/*.rpm
		rm -r ~/rpmbuild
		diagnoses gpupeer-diagnose
		has_module_for_each_kernel
		rpm --erase --nodeps gpupeer gpupeer-dkms
		leaves_nothing
	END
}
