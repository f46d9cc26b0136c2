# SPDX-License-Identifier: MIT
# The manual's commands under real ClusterShell and Slurm, with saved reports posing as four nodes.

load ../install/helpers

setup_file() {
	unshare --mount --net --pid --fork true 2>/dev/null || return 0
	cd "$BATS_FILE_TMPDIR" || return
	cp "$(machine node-good)" gpu01.json
	cp "$(machine node-idle)" gpu02.json
	cp "$(machine node-good)" gpu03.json
	cp "$(machine node-unreadable)" gpu04.json
	stage "$PWD/stage"
	install -D "$(machine node-tested)" stage/etc/gpupeer/good.json
	mkdir stage/etc/slurm
	documented fleets HealthCheckProgram >stage/etc/slurm/slurm.conf

	"$INSTALL/cluster" . >log 2>&1 3>&- &
	export CLUSTER=$!
	eventually test -e ready || { cat log && false; }
}

teardown_file() {
	[ -n "${CLUSTER:-}" ] || return 0
	kill -KILL "$CLUSTER"
	wait "$CLUSTER" 2>/dev/null || true
}

setup() {
	[ -n "${CLUSTER:-}" ] || skip "only root can make the namespaces that a test cluster lives in"
	cd "$BATS_TEST_TMPDIR" || return
}

becomes() {
	cp "$(machine "node-$2")" "$BATS_FILE_TMPDIR/$1.json"
}

# on_head SCRIPT
on_head() {
	timeout 60 nsenter --all --target "$(pgrep --parent "$CLUSTER")" --wd="$PWD" \
		env --ignore-environment PATH=/usr/local/bin:/usr/sbin:/usr/bin:/bin HOME="$PWD" \
		sh -c "$1" </dev/null
}

health_check() {
	on_head "SLURMD_NODENAME=$1 unshare --uts sh -c \
		'hostname $1; /usr/libexec/gpupeer/slurm-health-check ${2:-}'"
}

drained() {
	on_head 'sinfo --list-reasons --noheader --format="%N %E"'
}

@test "clush gathers one answer for each kind of node" {
	becomes gpu03 redirected
	run -0 on_head "$(documented fleets 'clush -b')"
	[[ $output == *'gpu[01-02] (2)'*gpu03*'problem: acs-redirect: '*gpu04* ]]
}

@test "clush and srun each gather reports that show the odd node" {
	becomes gpu03 redirected
	for tool in outdir srun; do
		rm -rf reports
		run -1 on_head "$(documented fleets $tool)"
		[[ $output == *'1 of 4 reports differs'*'against group 1: reports/gpu03'*'ReqRedir+'* ]]
	done
}

@test "the health check drains for nothing less than a regression" {
	for node in unreadable driver-slow busy; do
		becomes gpu04 $node
		health_check gpu04
	done
	becomes gpu04 redirected
	health_check gpu04 "$PWD/missing.json"
	health_check gpu04 "$(machine node-redirected)"
	becomes gpu04 unreadable
	[ -z "$(drained)" ]
	run -1 grep -v -e '--passive .*--expect' -e --json -e '--passive --brief$' \
		"$BATS_FILE_TMPDIR/gpu04.calls"
}

@test "slurmd runs the health check, which drains the node with the finding as the reason" {
	becomes gpu03 redirected
	# The manual's interval is too long to wait for.
	on_head 'sed -i s/Interval=600/Interval=1/ /etc/slurm/slurm.conf && scontrol reconfigure'
	eventually eval 'drained | grep .'
	run -0 drained
	[[ $output == 'gpu03 gpupeer: Worse than the good report: ACS of 4 ports'*ReqRedir+* ]]
	[ "${#lines[@]}" -eq 1 ]
}

@test "the health check keeps an administrator's reason" {
	on_head 'scontrol update NodeName=gpu02 State=DRAIN Reason=fan'
	becomes gpu02 narrow
	health_check gpu02
	drained | grep -x 'gpu02 fan'
}

@test "the health check drains a node whose driver lacks a GPU" {
	becomes gpu01 gpu-missing
	health_check gpu01
	drained | grep '^gpu01 gpupeer: Worse than the good report: GPU 0000:09:00.0: missing'
}
