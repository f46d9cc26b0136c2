# SPDX-License-Identifier: MIT
# Faults from public reports, played by the simulated driver on a model of each machine. Each must
# get its cause and no false one. The causes are model-labelled from the reports.

load helpers
load ../sim/simulate


play() {
	simulate "$@"
	no_wrong_advice
}

first_suspect() {
	is "[finding(\"$1\").evidence[] | select(startswith(\"suspect 1\"))][0] | test(\"$2\")" true
}

islands() {
	is '[.islands[].select | sub(".*="; "")] | sort | join(" ")' "$*"
}

healthy() {
	causes "" "$1"
	is '[.status, .acs_obstructs, .fix]' '[0,false,null]'
	[ "$status" = 0 ]
}

@test "K1: slow inside a K80, and no access between cards" {
	play k80-on-each-socket refuse@0-1+2-3=TNS rate=0.3
	causes "acs-redirect slow" cross-socket
	first_suspect slow "ACS at the switch"
	is 'finding("acs-redirect") | [(.devices | length), (.meaning | test("firmware"))]' '[4,true]'
}

@test "K2: islands by socket, and a GTX 980 on its own" {
	play gtx980-and-three-k80 refuse@0+1-6=NS refuse@1-2+3-6=TNS
	healthy "unlike-gpus cross-socket"
	islands 1,2 3,4,5,6
	is 'finding("unlike-gpus").devices' '["0000:01:00.0"]'
}

@test "K3: ten GPUs work in pairs, and not all at once" {
	play ten-on-one-root
	healthy peer-limit
	is '[.pairs[].verdict] | unique' '["verified"]'
}

@test "K4: two like Titans on one root complex work, if the driver says so" {
	play two-titans
	healthy ""
	play two-titans refuse=CNS
	causes driver-refuses
}

@test "C01: redirect halves the both-ways figure, and SrcValid is innocent" {
	play gen5-redirected rate-both@0-1=25 rate-both@2-3=25
	causes acs-redirect
	is '[.pairs[] | "\(.path) \(.verdict)"] | unique' '["PHB verified","PIX degraded"]'
	play gen5-cleared
	healthy ""
}

@test "C02: the firmware keeps ACS on with VT-d off" {
	play firmware-redirects hang -- --json --timeout 2
	causes "hang acs-redirect"
	first_suspect hang "ACS at the switch"
	is 'finding("acs-redirect").meaning | test("firmware")' true
}

@test "C03: eight K80s learn nothing" {
	play four-k80-redirected zeros
	causes "data-lost acs-redirect"
	first_suspect data-lost "ACS at the switch"
	is '.fix.ports | length' 12
}

@test "C06: only pairs on a switch hang, with the IOMMU on" {
	play redirected-into-iommu hang@0-1 hang@2-3
	causes "acs-redirect iommu-translating"
	is '[.measurements[] | select(.to != "host")] | length' 0
	play redirected-into-iommu hang@0-1 hang@2-3 -- --json --force --timeout 2
	causes "hang acs-redirect iommu-translating"
	is '[finding("hang").evidence[] | select(startswith("suspect"))][:2]' \
		'["suspect 1: the translating IOMMU","suspect 2: ACS at the switch"]'
}

@test "C07: Linux sets ACS at each boot, because the IOMMU is on" {
	play rtx3090-redirected corrupt rate=1 -- --json --force
	causes "data-lost acs-redirect iommu-translating"
	is 'finding("acs-redirect").meaning | test("Linux sets")' true
	is '.fix | [.kernel_parameter, .iommu_step] | map(. != null)' '[true,true]'
}

@test "C09: root-port ACS is a suspect, but only after a failed test" {
	play amd-root-ports-redirect hang -- --json --timeout 2
	causes hang "root-port-acs iommu-unknown"
	is '[.acs_obstructs, .fix, (.answer | test("not in the way"))]' '[false,null,false]'
	play amd-root-ports-redirect
	healthy iommu-unknown
}

@test "C10: ACS between a GPU and its adapter" {
	play gpu-and-adapter-redirected
	causes acs-redirect
	is '[.acs_obstructs, (.fix.ports | length), .adapter_pairs[0].verdict]' '[true,2,"degraded"]'
}

@test "C13: tensors arrive as zeros under a translating IOMMU" {
	play amd-translating zeros
	causes iommu-translating
	is '[.pairs[].verdict] | unique' '["at-risk"]'
	play amd-translating zeros -- --json --force
	causes "data-lost iommu-translating" root-port-acs
	first_suspect data-lost "translating IOMMU"
}

@test "C15: the GPUs crash, with IO_PAGE_FAULT in the log" {
	play amd-translating error \
		'log=nvidia 0000:01:00.0: AMD-Vi: Event logged [IO_PAGE_FAULT domain=0x0010 address=0x1000 flags=0x0020]' \
		-- --json --force
	causes "test-failed iommu-translating iommu-fault" root-port-acs
	first_suspect test-failed "translating IOMMU"
}

@test "C17: P2P is slower than staging, and its latency looks perfect" {
	play gen2-translating rate=0.47 rate-staged=5.9 latency=1.6 -- --json --full --force
	causes slow iommu-translating
	first_suspect slow "translating IOMMU"
}

@test "C22: the driver offers what GeForce cards lack" {
	play two-rtx4090 zeros version=525.60.13
	causes data-lost
	first_suspect data-lost "GeForce"
	is '[.pairs[].verdict]' '["broken","broken"]'
}

@test "C23: copies do not arrive, and nothing but the driver is suspect" {
	play two-a40 lose version=545.23.06
	causes data-lost
	first_suspect data-lost "driver's version"
}

@test "C27: islands overlap, and staged copies beat peers" {
	play mixed-pascals refuse=NS refuse@0+3=OK refuse@1+2=OK refuse@3+4=OK refuse@5+6=OK \
		rate-staged=11.5 rate=10.2 -- --json --full
	healthy "unlike-gpus cross-socket"
	islands 0,3 1,2 3,4 5,6
}

@test "C28: good pairs, and slow collectives through the CPU" {
	play eight-a40 rate-together=1.2 -- --json --full
	healthy root-contention
	is '[.pairs[].verdict] | unique' '["verified"]'
}

@test "C30: enabling peer access fails for want of BAR1" {
	play two-rtx4090 map-error
	causes bar1-small
	is '[.pairs[].verdict]' '["broken","broken"]'
}

@test "C34: a guest without a clique ID" {
	play guest-without-clique refuse=CNS
	causes virtual-machine
	is 'finding("virtual-machine").action | test("clique")' true
}

@test "C35: a guest's window maps the wrong memory" {
	play guest-with-clique window
	causes data-lost virtual-machine
	first_suspect data-lost "hypervisor's mapping"
}

@test "C38: fabric manager is not running" {
	play hgx nvswitch fabric
	causes fabric-manager
}

@test "C39: MIG" {
	play two-direct mig
	causes "" mig
	is '[.pairs[].verdict]' '["unsupported","unsupported"]'
}

@test "C40: NCCL is told not to use P2P" {
	play hgx-with-nccl-off nvswitch
	causes nccl-p2p-off
	is '[.pairs[].verdict] | unique' '["verified"]'
}

@test "healthy: two sockets that the driver does not join" {
	play two-old-sockets refuse@0-1+2=TNS
	healthy cross-socket
}

@test "healthy: pairs across AMD sockets" {
	play eight-direct
	healthy ""
}

@test "healthy: a display GPU beside two compute GPUs" {
	play display-and-two-compute refuse@0+1-2=NS
	healthy unlike-gpus
	islands 1,2
}

@test "healthy: GeForce cards" {
	play two-rtx4090 refuse=GNS
	healthy geforce
}

@test "healthy: HGX with a translating IOMMU" {
	play hgx-translating nvswitch
	healthy iommu-translating
	is '[.pairs[].verdict] | unique' '["verified"]'
}

@test "healthy: Grace with a translating IOMMU" {
	play grace-translating c2c nvlink
	healthy ""
	is '[.measurements[] | [.to == "host", .expected.limit]] | unique' \
		'[[false,"nvlink"],[true,null]]'
}
