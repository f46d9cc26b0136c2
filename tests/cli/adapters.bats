# SPDX-License-Identifier: MIT
# RDMA adapters: which they are, their ports, and what NCCL is to be told.

load helpers

# beside_gpu LINE: the adapters found in a tree that has lspci's LINE on the GPU's switch.
beside_gpu() {
	"$DIAGNOSE" --json --from - <<-EOF | jq '.adapter_pairs | length / 2'
		00:01.0 PCI bridge: Intel Corporation Device 347a
		  Bus: primary=00, secondary=01, subordinate=04, sec-latency=0
		01:00.0 PCI bridge: Broadcom / LSI Device c010
		  Bus: primary=01, secondary=02, subordinate=04, sec-latency=0
		02:00.0 PCI bridge: Broadcom / LSI Device c010
		  Bus: primary=02, secondary=03, subordinate=03, sec-latency=0
		02:01.0 PCI bridge: Broadcom / LSI Device c010
		  Bus: primary=02, secondary=04, subordinate=04, sec-latency=0
		03:00.0 3D controller: NVIDIA Corporation Device 2330
		04:00.0 $1
	EOF
}

@test "a capture shows each maker's adapters by ID or by name, and no plain network card" {
	while read -r count line; do
		[ "$(beside_gpu "$line")" = "$count" ] || { echo "$line" && false; }
	done <<-EOF
		1 Ethernet controller: Broadcom Inc. and subsidiaries Device 1760 (rev 11)
		1 Ethernet controller: Broadcom Inc. and subsidiaries BCM57508 NetXtreme-E 10Gb/25Gb/40Gb/50Gb/100Gb/200Gb Ethernet
		1 Ethernet controller: Intel Corporation Ethernet Controller E810-C for QSFP (rev 02)
		1 Fabric controller: Intel Corporation Omni-Path HFI Silicon 100 Series [discrete]
		1 Ethernet controller: Amazon.com, Inc. Elastic Fabric Adapter (EFA)
		1 Ethernet controller: AMD Pensando Systems DSC Ethernet Controller
		1 Fabric controller [0208]: Cornelis Networks Device [434e:0001]
		1 Ethernet controller: Cray Inc Cassini 1 [Slingshot 200Gb] (rev 02)
		1 0200: 1590:0371
		0 Ethernet controller: AMD Pensando Systems DSC Ethernet Controller VF
		0 Ethernet controller: Amazon.com, Inc. Elastic Network Adapter (ENA)
		0 Ethernet controller: Broadcom Inc. and subsidiaries NetXtreme BCM5720 Gigabit Ethernet PCIe
		0 Ethernet controller: Intel Corporation I350 Gigabit Network Connection
	EOF
}

@test "where the kernel was asked, it decides what is an adapter" {
	amend adapters-up 'at("05:00.0") += {vendor: "0x1234", device: "0x1"}'
	is '.nearest_adapters[0].name' mlx5_0
	amend adapters-up 'at("05:00.0") += {vendor: "0x14e4", device: "0x1760", rdma: false}'
	is '.nearest_adapters[0].name' mlx5_10
}

@test "adapters go by their names, and NCCL is told the nearest" {
	diagnose adapters-up
	causes ""
	is '.adapter_pairs[0].names' '["GPU0","mlx5_0"]'
	is 'finding("rdma-adapters").command' "NCCL_IB_HCA='=mlx5_0,mlx5_1'"
	run -0 "$DIAGNOSE" --from "$(machine adapters-up)"
	[[ $output == *'mlx5_0 ConnectX-7, ib0 400 Gb/s'* ]]
}

@test "each island has its own adapters" {
	diagnose adapters-on-islands
	is '.islands[].adapters' "NCCL_IB_HCA='=mlx5_0'"$'\n'"NCCL_IB_HCA='=mlx5_1'"
}

@test "a name that a shell would act on reaches no command" {
	# shellcheck disable=SC2016 # it must stay text
	amend adapters-up 'at("05:00.0").kernel_name = "a\u0027$(reboot)"'
	is 'finding("rdma-adapters").command' null
}

@test "a port that is not active is a warning, and is left out of NCCL's line" {
	amend adapters-up 'at("85:00.0") |= (.rdma_state = "init" | del(.rdma_gigabits))'
	causes "" adapter-down
	is 'finding("adapter-down") | [.devices[], (.evidence[] | test("subnet manager"))]' \
		'["0000:85:00.0",true]'
	is 'finding("rdma-adapters").command' "NCCL_IB_HCA='=mlx5_0'"
}

@test "a card that is down is not hidden by one beside it, and a spare port is no warning" {
	down='(.rdma_state = "down" | del(.rdma_gigabits))'
	amend adapters-up "at(\"05:00.0\") |= $down"
	is 'finding("adapter-down").devices' '["0000:05:00.0"]'
	amend adapters-up "at(\"05:00.0\") |= $down | at(\"06:00.0\").best_generation = 4"
	is 'finding("rdma-adapters").command' "NCCL_IB_HCA='=mlx5_1'"
	amend adapters-up ".functions += [at(\"05:00.0\") | .address = \"0000:05:00.1\" | $down]"
	causes ""
}

@test "a port that has slowed is a regression" {
	run -0 "$DIAGNOSE" --from "$(machine adapters-up)" --save "$BATS_TEST_TMPDIR/good.json"
	amend adapters-up 'at("85:00.0").rdma_gigabits = 200'
	run -1 "$DIAGNOSE" --from "$BATS_TEST_TMPDIR/amended.json" --expect "$BATS_TEST_TMPDIR/good.json"
	[[ $output == *'200 instead of 400'* ]]
}

@test "a PCIe link that is too narrow for the port's rate" {
	amend adapters-up '(at("85:00.0"), at("82:02.0")) += {best_generation: 4, link_generation: 4}'
	causes "" adapter-link
	is 'finding("adapter-link").evidence[]' \
		'Gen4 x16 carries 252 Gb/s at most, under a port of 400 Gb/s'
}

@test "whether GPU memory can be registered, and how" {
	how='finding("rdma-adapters").summary | ltrimstr("There are RDMA adapters, and ")'
	diagnose adapters-up
	is "$how" 'GPU memory can be registered by dma-buf.'
	amend adapters-up '.system.peermem = true'
	is "$how" 'GPU memory can be registered by dma-buf or nvidia-peermem.'
	amend adapters-up '.gpus[].dma_buf = false'
	causes "" rdma-unavailable
	amend adapters-up '.gpus[] += {dma_buf: false, gpudirect_rdma: false} | .system.peermem = true'
	causes ""
	is "$how" 'GPU memory cannot be registered.'
}
