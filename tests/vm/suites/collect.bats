#!/usr/bin/env bats
# SPDX-License-Identifier: MIT
# shellcheck disable=SC2016 # the guest's shell and jq expand these
# What the tool collects from a live kernel, on a modelled machine with two sockets.

load ../guest

setup_file() {
	guest_plug_model one-of-everything
	hwdb=$(find /etc/udev /lib/udev/ -name hwdb.bin -print -quit)
	archive etc/udev/hwdb.bin <"$hwdb" >>"$VM/initramfs"
	# An SMBIOS record that calls the slot of 0000:03:00.0 "CPU1 SLOT3".
	printf '\x09\x11\x00\x09\x01\xb6\x0d\x04\x04\x03\x00\x04\x01\x00\x00\x03\x00CPU1 SLOT3\0\0' >"$VM/slot"
	guest_boot 'secret=1 pcie_aspm=off' -smp 2,sockets=2 -smbios "file=$VM/slot" \
		-smbios type=0,version=3.4b -smbios type=2,manufacturer=Acme,product=X11,serial=SECRET \
		-object memory-backend-ram,id=a,size=256M -numa node,memdev=a,cpus=0 \
		-object memory-backend-ram,id=b,size=256M -numa node,memdev=b,cpus=1
}

setup() {
	guest 'test ! -e /sys/module/gpupeer || rmmod gpupeer'
}

# fact ADDRESS FILTER VALUE
fact() {
	is ".snapshot.functions[] | select(.address == \"0000:$1\") | $2" "$3"
}

# hidden SCRIPT: runs it, then the tool, among mounts of their own. The report is in $output.
hidden() {
	run --separate-stderr guest "unshare -m sh -e <<-'END'
		$1
		gpupeer-diagnose --passive --json || [ \$? != 2 ]
	END"
	# shellcheck disable=SC2154 # bats sets it
	[ "$status" = 0 ] || { echo "$stderr" && false; }
}

# refused TEXT [SCRIPT]: after SCRIPT, --load must fail and say TEXT.
refused() {
	run guest "unshare -m sh -ec '${2:-true}; gpupeer-diagnose --load --passive'"
	[[ $output == *"$1"* ]] || { echo "$output" && false; }
	guest "test ! -e $CLASS"
}

@test "root collects the machine as it was modelled" {
	report root
	"$ROOT/tests/machines/emit" one-of-everything >"$BATS_TEST_TMPDIR/model"
	facts='[.snapshot.functions[] | {address, vendor, device, class, port_type, on_root_bus,
		secondary_bus, subordinate_bus, numa_node, cpu_package, acs, acs_capability, clique,
		acs_control, link_generation, link_width, best_generation, best_width, port_number,
		max_payload, max_read_request, relaxed_ordering, ats_enabled, dpc_triggered,
		aer_uncorrectable, iommu} | select(.address != "0000:00:03.0")
		| walk(if . == false or . == "0x0000" then null else . end)
		| walk(if type == "string" then sub("^0x0*"; "") else . end)]'
	same "$(jq "$facts" <<<"$output")" "$(jq "$facts" "$BATS_TEST_TMPDIR/model")"

	fact 03:00.0 '[.name, .driver, .dma_mask_bits]' '["GA100 [A100 PCIe 40GB]","",32]'
	fact 03:00.0 '.bars[1] | [.base, .size]' '["0x22000000000","0x1000000000"]'
	for address in 0a:00.0 00:03.0; do
		fact $address '.bars[1] | [.base, .unassigned]' '[null,true]'
	done
	fact 05:00.0 '[.driver, .acs_vector[:10]]' '["pcieport","0e00000002"]'
	is '.snapshot.system | [.live, .guest, .cpu, .lockdown, .peermem, .cmdline]' \
		'[true,false,"intel",false,false,"pci=off pci=noacpi pcie_aspm=off"]'
	is .snapshot.system.kernel "$(guest 'uname -r')"
}

@test "a user with the module collects what root does, of every path and of the other ports" {
	paths='[.snapshot.functions[] | if .address | test(":(05:0[23]|08:00)")
		then select(.secondary_bus) | {address, port_type, acs, acs_capability, acs_control}
		else del(.slot) end]' # only root may read the board's names for its slots
	report root
	expected=$(jq -S "$paths" <<<"$output")
	guest 'modprobe gpupeer'
	report user
	same "$(jq -S "$paths" <<<"$output")" "$expected"
}

@test "a user without the module still has the tree and the links, and no ACS" {
	report user
	fact 05:01.0 '[.port_type, .secondary_bus, .link_generation, .best_generation]' \
		'["downstream",7,3,4]'
	is '[.snapshot.functions[] | select(.secondary_bus) | .acs // "unreadable"] | unique' \
		'["unreadable"]'
}

@test "a virtual function that is assigned to a guest is seen, and the fix is withheld" {
	guest "cd $DEVICES/0000:07:00.0
		echo vfio-pci >driver_override
		echo 0000:07:00.0 >/sys/bus/pci/drivers_probe
		echo 1 >sriov_numvfs
		echo vfio-pci >virtfn0/driver_override
		echo 0000:07:00.1 >/sys/bus/pci/drivers_probe"
	report root
	guest "echo 0 >$DEVICES/0000:07:00.0/sriov_numvfs
		echo 0000:07:00.0 >/sys/bus/pci/drivers/vfio-pci/unbind"
	fact 07:00.1 '[.virtual_function, .vendor, .driver]' '[true,"0x15b3","vfio-pci"]'
	is '.fix | . == null or .keeps_isolation' true
	is 'finding("fix-withheld").devices' '["0000:07:00.0","0000:07:00.1"]'
}

@test "the driver's overrides, in force and configured, and NCCL's settings" {
	hidden 'mount -t tmpfs none /proc/driver; mount -t tmpfs none /sys/module
		mount -t tmpfs none /root; cp -a /etc/* /root; mount --bind /root /etc
		mkdir -p /proc/driver/nvidia /sys/module/kernel /etc/modprobe.d
		mkdir /sys/module/nvidia /sys/module/nvidia_peermem
		echo 580.1.2 >/sys/module/nvidia/version
		printf "%s\n" "DmaRemapPeerMmio: 0" "RegistryDwords: \"ForceP2P=0x11\"" \
			"RegistryDwordsPerDevice: \"pci=0000:03:00.0;A=1\"" >/proc/driver/nvidia/params
		printf "options %s\n" "nvidia NVreg_RegistryDwords=Old=1" \
			"nvidia-current NVreg_RegistryDwords=\"B=1; C=2\" NVreg_EnableMSI=1" \
			"other NVreg_RegistryDwords=D=1" >/etc/modprobe.d/gpu.conf
		printf "%s\n" "#NCCL_P2P_DISABLE=2" NCCL_P2P_DISABLED=3 NCCL_P2P_DISABLE=1 >/root/.nccl.conf
		printf "%s\n" NCCL_P2P_DISABLE=0 NCCL_P2P_LEVEL=PIX >/etc/nccl.conf
		export NCCL_P2P_LEVEL=SYS'
	is '.snapshot.system | [.driver_version, .registry, .registry_configured]' \
		'["580.1.2","ForceP2P=0x11;pci=0000:03:00.0;A=1","B=1; C=2"]'
	is '.snapshot.system | [.remaps_peer_mmio, .peermem, .nccl_p2p_disable, .nccl_p2p_level]' \
		'[false,true,"1","SYS"]'
}

@test "the date, the board, the BIOS and a card's slot are recorded, and no serial number" {
	hidden true
	is '.snapshot.system | [.board, .bios]' '["Acme X11","3.4b"]'
	is '.snapshot.session.date | fromdate | . - now | fabs < 600' true
	is '.snapshot.session.version == .version' true
	fact 03:00.0 .slot 'CPU1 SLOT3'
	[[ $output != *SECRET* ]]
}

@test "a guest is known by its CPU, or else by its ports" {
	hidden 'printf "%s\t: %s\n" vendor_id AuthenticAMD flags "fpu hypervisor" >/run/cpuinfo
		mount --bind /run/cpuinfo /proc/cpuinfo'
	is '.snapshot.system | [.cpu, .guest]' '["amd",true]'
	hidden "echo 0x1b36 >/run/vendor; cd $DEVICES/0000:80:01.0
		mount --bind /run/vendor vendor; mount --bind /dev/null config"
	is '.snapshot.system | [.cpu, .guest]' '["intel",true]'
}

@test "Grace is told from other Arm machines, and an Arm guest by its firmware" {
	arm='echo "CPU implementer	: 0x41" >/run/cpuinfo; mount --bind /run/cpuinfo /proc/cpuinfo'
	hidden "$arm
		echo QEMU Virtual Machine >/run/product
		mount --bind /run/product /sys/class/dmi/id/product_name"
	is '.snapshot.system | [.cpu, .guest]' '["arm",true]'
	hidden "$arm
		mount -t tmpfs none /sys/devices; mkdir /sys/devices/soc0
		echo jep106:036b:0241 >/sys/devices/soc0/soc_id"
	is .snapshot.system.cpu grace
}

@test "in a sandbox with no sysfs and no /proc, nothing is known and nothing fails" {
	hidden 'for hidden in /sys /proc /lib/modules; do mount -t tmpfs none $hidden; done'
	is '.snapshot.functions' '[]'
	is '.snapshot.system | [.guest, .cmdline, .lockdown, .peermem, .module, .registers]' \
		'[null,null,null,null,null,"none"]'
}

@test "errors that are logged and counted around the transfers are recorded, and older ones not" {
	guest 'echo "NVRM: Xid (PCI:0000:06:00): 13, before" >/dev/kmsg'
	output=$(guest "unshare -m sh -e <<-'END'
		echo TOTAL_ERR_COR 5 >/run/count
		mount --bind /run/count $DEVICES/0000:00:01.0/aer_dev_correctable
		watch-around 'echo TOTAL_ERR_COR 12 >/run/count
			echo \"NVRM: Xid (PCI:0000:03:00): 79, during\" >/dev/kmsg
			echo \"DMAR: [DMA Write NO_PASID] Request device [06:00.0]\" >/dev/kmsg
			echo \"pcieport 0000:02:00.0: DPC: containment event\" >/dev/kmsg
			echo 3 >$BRIDGE/dead_bus'
		echo -1 >$BRIDGE/dead_bus
	END")
	is '.snapshot.system | [.log_readable, (.faults[] | select(.kind) | [.device, .xid])]' \
		'[true,["0000:03:00.0",79],["0000:06:00.0",null],["0000:02:00.0",null]]'
	is '[.snapshot.system.faults[].kind // empty]' '["xid","iommu","dpc"]'
	fact 00:01.0 '[.correctable_in_test, .fatal_in_test]' '[7,null]'
	fact 03:00.0 .link_width 16

	output=$(guest "su user -c 'watch-around true'")
	is .snapshot.system.log_readable false
}

@test "--load inserts the module, and may be repeated" {
	for _ in once again; do
		report root --load
		is '.snapshot.system | [.module, .registers]' '["loaded","module"]'
	done
}

@test "--load explains a user who is not root, and a module that is missing or does not fit" {
	run guest "su user -c 'gpupeer-diagnose --load --passive'"
	[[ $output == *"needs root"* ]]

	empty='mount -t tmpfs none /lib/modules/*'
	refused 'is not installed' "$empty"
	refused "not built for this kernel ($(guest 'uname -r'))" \
		"$empty; mkdir -p /usr/src/gpupeer-1
		touch /usr/src/gpupeer-1/dkms.conf"
	guest 'rm -r /usr/src'
	refused 'load it on the host' 'mount -t tmpfs none /lib/modules'
	refused 'does not fit this kernel' 'cd /lib/modules/*/updates/dkms
		sed s/mod_unload/MOD_UNLOAD/ gpupeer.ko >/run/other.ko
		mount --bind /run/other.ko gpupeer.ko'
}

# Last, since neither can be undone.
@test "--load explains a key that is not enrolled, and lockdown is seen" {
	guest 'echo integrity >/sys/kernel/security/lockdown'
	refused 'mokutil --import /var/lib/dkms/mok.pub'
	guest 'echo 1 >/sys/module/module/parameters/sig_enforce'
	refused 'mokutil --import /var/lib/dkms/mok.pub'

	report root
	is '.snapshot.system | [.lockdown, .registers]' '[true,"config"]'
}

@test "of what was logged earlier in the boot, only what cost a GPU is kept" {
	guest 'echo "NVRM: Xid (PCI:0000:0a:00): 13, before" >/dev/kmsg
		echo "NVRM: GPU 0000:06:00.0: RmInitAdapter failed! (0x25:0x65:1457)" >/dev/kmsg'
	report root
	is '[.snapshot.system.faults[] | select(.xid != 79 and .kind) | [.kind, .device]]' \
		'[["init-failed","0000:06:00.0"]]'
	is 'finding("gpu-missing").devices | index("0000:06:00.0") != null' true
}

@test "a GPU's device node is withheld by a container or by its mode, and not by the host's /dev" {
	guest_boot driver=nvidia
	guest "for gpu in 0000:03:00.0 0000:06:00.0; do
			echo nvidia >$DEVICES/\$gpu/driver_override
			echo \$gpu >/sys/bus/pci/drivers_probe
		done"
	driver='mount -t tmpfs none /proc/driver
		for gpu in 3 6; do
			mkdir -p /proc/driver/nvidia/gpus/0000:0$gpu:00.0
			echo "Device Minor: 	 $gpu" >/proc/driver/nvidia/gpus/0000:0$gpu:00.0/information
		done'
	container='mount -t tmpfs none /dev; mknod -m 666 /dev/null c 1 3; touch /dev/nvidia3'
	withheld='[.snapshot.gpus[] | select(.hidden_by == "device-node").id]'

	hidden "$driver"
	is "$withheld" '[]'
	hidden "$driver; $container"
	is "$withheld" '["0000:06:00.0"]'
	output=$(guest "unshare -m sh -e <<-'END'
		$driver; $container; chmod 666 /dev/nvidia3; touch /dev/nvidia6; chmod 600 /dev/nvidia6
		su user -c 'gpupeer-diagnose --passive --json' || true
	END")
	is "$withheld" '["0000:06:00.0"]'
}
