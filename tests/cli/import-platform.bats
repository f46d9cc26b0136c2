# SPDX-License-Identifier: MIT
# What captures say of the IOMMU, the kernel's command line and log, the driver and the platform.

load helpers
load import

GROUPS_DIR=/sys/kernel/iommu_groups
DEVICES=/sys/bus/pci/devices

# modes CAPTURE: reads rows of "MODES|LINES", and expects those modes of the GPUs with those lines.
modes() {
	local expected lines

	while IFS='|' read -r expected lines; do
		printf '%b\n' "$lines" | tee evidence
		from "$1" evidence
		is '[.snapshot.functions[] | select(.class == "0x0302") | .iommu // "-"] | join(" ")' "$expected"
	done
}

@test "the types of IOMMU groups, counted or bare" {
	modes "$TREE" <<-EOF
		translating translating translating|     74 DMA-FQ
		translating translating translating|DMA
		identity identity identity|\$ sort $GROUPS_DIR/*/type\nidentity\nidentity
		active active active|      2 DMA\n     72 identity
		active active active|It says:\nDMA\nidentity\nidentity
		translating translating translating|BOOT_IMAGE=/vmlinuz iommu=pt\n74 DMA
		off off off|sort: cannot read: '$GROUPS_DIR/*/type': No such file or directory
		- - -|BOOT_IMAGE=/vmlinuz ro\nDMA\nunrelated\nunknown
	EOF
}

@test "the types of single devices and groups" {
	modes "$TREE" <<-EOF
		identity translating active|$DEVICES/0000:03:00.0/iommu_group/type:identity\n$DEVICES/0000:04:00.0/iommu_group/type:DMA-FQ
		active translating active|\$ cat $DEVICES/0000:04:00.0/iommu_group/type\nDMA
		identity identity identity|$GROUPS_DIR/7/type:identity\n$GROUPS_DIR/8/type:identity
		active active active|$GROUPS_DIR/7/type:identity
	EOF
	sed -E '/^0[345]:00.0/s/^0(.).*/&\n\tIOMMU group: \1/' "$TEXT" >dump
	modes dump <<<"identity translating active|$GROUPS_DIR/3/type:identity\n$GROUPS_DIR/4/type:DMA"
}

@test "the command that a report asks for settles it, beside the capture or the saved report" {
	healthy_text | sed 's/^03:00.0.*/&\n\tIOMMU group: 3/' >dump
	run -3 "$DIAGNOSE" --from dump --save saved.json
	[[ $output == *"sort $GROUPS_DIR/*/type | uniq -c"* ]]
	for capture in dump saved.json; do
		run -1 "$DIAGNOSE" --from "$capture" --from - <<<"74 DMA-FQ"
		run -0 "$DIAGNOSE" --from "$capture" --from - <<<"74 identity"
	done
	echo "74 DMA-FQ" >types
	from "$SAMPLES/system.txt" dump types
	refused "system.txt, line 14 and types, line 1" "different modes"
}

@test "a fault shows that the IOMMU translates, and intel_iommu=on that it may" {
	modes "$TREE" <<-EOF
		translating translating translating|DMAR: [DMA Write NO_PASID] Request device [03:00.0] fault addr 0x1000
		active active active|DMAR: [DMA Read NO_PASID] Request device [00:17.0] fault addr 0x1000
		active active active|BOOT_IMAGE=/vmlinuz intel_iommu=on
		active active active|BOOT_IMAGE=/vmlinuz intel_iommu=on\niommu: Default domain type: Translated
		identity identity identity|BOOT_IMAGE=/vmlinuz intel_iommu=on iommu=pt
		- - -|BOOT_IMAGE=/vmlinuz intel_iommu=on\nvendor_id : AuthenticAMD
	EOF
}

@test "GPUs with no PCI function get the machine's mode, and one on vfio-pci does not" {
	echo "74 DMA-FQ" >types
	from "$SAMPLES/topo-m.txt" types
	is .snapshot.system.iommu translating
	tally .verdict "6 at-risk"
	sed '/^03:00.0/,/^$/s/^$/\tKernel driver in use: vfio-pci\n/' "$TEXT" >dump
	modes dump <<<"active identity identity|74 identity"
}

@test "the command line of any boot loader" {
	while read -r line; do
		printf '%b\n' "$line" | tee log
		from "$TREE" log
		is .snapshot.system.cmdline iommu=pt
	done <<-'EOF'
		initrd=\\\\initramfs-linux.img iommu=pt rw
		root=UUID=feedface iommu=pt
		rd.luks.name=a root=/dev/sda1 iommu=pt
		$ cat /proc/cmdline\niommu=pt
		[ 0.0] Command line: initrd=x.img iommu=pt
	EOF
}

@test "every form of ForceP2P" {
	while IFS='|' read -r member line; do
		echo "$line" | tee settings
		from "$TREE" settings
		is ".snapshot.system.$member | test(\"ForceP2P=0x11\")" true
	done <<-'EOF'
		registry|RegistryDwordsPerDevice: "pci=0000:03:00.0;ForceP2P=0x11"
		registry_configured|options nvidia-current NVreg_RegistryDwords=ForceP2P=0x11
		registry_configured|options nvidia NVreg_RegistryDwords="A=1; ForceP2P=0x11"
		registry_configured|/etc/modprobe.d/a.conf:options nvidia NVreg_RegistryDwordsPerDevice="ForceP2P=0x11"
		registry_configured|BOOT_IMAGE=/vmlinuz nvidia.NVreg_RegistryDwords="A=1; ForceP2P=0x11" ro
		registry_configured|Kernel command line: ro nvidia.NVreg_RegistryDwords=ForceP2P=0x11
	EOF
}

@test "an Intel IOMMU's fault names its device with a domain or without" {
	for device in 0000:04:00.0 04:00.0 0x04:0x00.0; do
		echo "[ 9.5] DMAR: [DMA Write NO_PASID] Request device [$device] fault addr 0xfea00000" >log
		from "$TREE" log
		is '.snapshot.system.faults[].device' 0000:04:00.0
	done
}

@test "the log's word on a lost GPU or a contained link" {
	while IFS='|' read -r fault line; do
		echo "[ 9.5] $line" >log
		from "$TREE" log
		[ "$status" = 1 ]
		is '.snapshot.system.faults[] | "\(.kind) \(.device)"' "$fault"
	done <<-EOF
		init-failed 0000:04:00.0|NVRM: GPU 0000:04:00.0: RmInitAdapter failed! (0x25:0x65:1470)
		off-bus 0000:04:00.0|NVRM: GPU 0000:04:00.0: GPU has fallen off the bus.
		off-bus null|NVRM: fallen off the bus and is not responding to commands.
		dpc 0000:00:02.0|pcieport 0000:00:02.0: DPC: containment event, status:0x1f01 source:0x0300
	EOF
	echo "[ 9.5] NVRM: loading NVIDIA UNIX x86_64 Kernel Module  550.54.15" >log
	from "$TREE" log
	causes "" acs-unreadable
}

@test "a virtio device makes no guest, and Grace's successors are told by their root ports" {
	echo '06:00.0 Ethernet controller [0200]: Red Hat, Inc. Virtio network device [1af4:1041]' | cat "$TEXT" - >dump
	from dump
	is .snapshot.system.guest false
	sed 's/Intel Corporation.*\[8086:[0-9a-f]*\]/NVIDIA Corporation Device [10de:2f95]/; /^00:00.0/,/^$/d' "$TEXT" >dump
	from dump
	is .snapshot.system.cpu grace
}

@test "GeForce cards are known by their ID, with no name and no driver" {
	sed 's/GA100 \[A100 PCIe 40GB\] \[10de:20f1\]/Device [10de:1e04]/' "$TREE" >tree
	from tree
	is '.findings | tostring | test("GeForce")' true
}

@test "nvidia-smi's word on the link's width and on confidential computing" {
	sed 's/^    PCI$/    Conf Compute Protected Memory Usage\n Total : 0 MiB\n&/' "$SAMPLES/smi-query.txt" >query
	from query
	is '[.snapshot.system.confidential, .snapshot.gpus[0].link_width]' '[null,16]'
	sed -i 's/Total : 0 MiB/Total : 80000 MiB/' query
	from query
	is .snapshot.system.confidential true
	echo "CC status: ON" >mode
	from "$TREE" mode
	is 'finding("confidential-computing").severity' warning
}
