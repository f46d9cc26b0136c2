# SPDX-License-Identifier: MIT
# --prometheus, with Debian's node exporter and promtool.

load ../install/helpers

setup_file() {
	PATH=$("$INSTALL/unpack" prometheus prometheus prometheus-node-exporter)/usr/bin:$PATH
}

setup() {
	cd "$BATS_TEST_TMPDIR" || return
	mkdir textfiles
}

teardown() {
	[ -z "${exporter:-}" ] || kill "$exporter"
}

write_metrics() {
	run "$DIAGNOSE" --from "$(machine "$1")" --prometheus textfiles/gpupeer.prom "${@:2}"
	[ "$status" -ne 2 ]
	answered
}

has() {
	grep -Fx -- "$1" textfiles/gpupeer.prom
}

@test "each reason why the check could not tell has a series" {
	write_metrics node-busy
	has 'gpupeer_status 3'
	[ "$(grep ^gpupeer_doubt textfiles/gpupeer.prom)" = 'gpupeer_doubt{reason="busy"} 1' ]
	write_metrics node-unreadable
	has 'gpupeer_doubt{reason="unknown-pairs"} 1'
	write_metrics node-good
	run -1 grep gpupeer_doubt textfiles/gpupeer.prom
}

@test "promtool accepts the metrics of each kind of machine" {
	for name in node-tested hgx-redirected node-unreadable no-gpu; do
		write_metrics $name
		promtool check metrics <textfiles/gpupeer.prom
	done
}

@test "the metrics hold the diagnosis" {
	write_metrics node-redirected --expect "$(machine node-good)"
	has 'gpupeer_status 1'
	has 'gpupeer_acs_obstructs 1'
	has 'gpupeer_gpus 4'
	has 'gpupeer_finding{code="regression",severity="problem"} 1'
	has 'gpupeer_pairs{verdict="degraded"} 4'
	has 'gpupeer_acs_control{port="0000:03:00.0"} 29'
	write_metrics node-narrow
	has 'gpupeer_link_lanes{device="0000:09:00.0"} 8'
	write_metrics node-tested
	has 'gpupeer_bandwidth_bytes_per_second{from="0000:04:00.0",to="host",op="read",engine="sm"} 24000000000'
}

@test "what is not known has no sample" {
	write_metrics node-unreadable
	has 'gpupeer_status 3'
	run -1 grep -E 'acs_obstructs|acs_control\{port="0000:03' textfiles/gpupeer.prom
}

@test "the file is replaced and not rewritten, and anyone can read it" {
	write_metrics node-good
	ln textfiles/gpupeer.prom held-open
	umask 077
	write_metrics node-redirected
	grep -x 'gpupeer_status 0' held-open
	[ "$(stat -c '%n %a' textfiles/*)" = 'textfiles/gpupeer.prom 644' ]
	[ "$(ls -A textfiles)" = gpupeer.prom ]
}

@test "the manual lists every metric" {
	for name in hgx-redirected node-tested node-busy cascade-with-drives; do
		write_metrics $name
		awk '$2 == "TYPE" { print $3 }' textfiles/gpupeer.prom >>names
	done
	diff <(sort -u names) <(grep -oP '`\Kgpupeer_\w+' "$ROOT/docs/fleets.md" | sort -u)
}

@test "the node exporter serves them" {
	write_metrics node-redirected
	prometheus-node-exporter --web.listen-address=127.0.0.1:0 --collector.disable-defaults \
		--collector.textfile --collector.textfile.directory=textfiles 2>log 3>&- &
	exporter=$!
	eventually grep -q 'Listening on' log
	curl --silent --fail --noproxy '*' "http://$(grep -om1 '127.0.0.1:[1-9][0-9]*' log)/metrics" >served
	grep -x 'node_textfile_scrape_error 0' served
	grep -Fx 'gpupeer_finding{code="acs-redirect",severity="problem"} 1' served
	grep -F 'node_textfile_mtime_seconds{file="textfiles/gpupeer.prom"}' served
	[ "$(grep -c ^gpupeer_ served)" -eq "$(grep -c ^gpupeer_ textfiles/gpupeer.prom)" ]
}

@test "the alerts fire when they should, and only then" {
	promtool test rules "$INSTALL/alerts-test.yml"
}
