#!/usr/bin/env bats
# SPDX-License-Identifier: MIT
# shellcheck disable=SC2016 # the guest's shell expands these
# The loopback through the real libibverbs, on Soft-RoCE. The GPU is simulated, so no adapter can
# reach its memory: what passes here is the control, on the host's.
# It needs the kernel's own modules in $KERNEL/modules, as tests/install/kernels.bats has them.

load ../guest

ADAPTER=0000:04:00.0
LOOPBACK='.snapshot.gpus[0].loopbacks[]'

# stock_modules NAME...: puts them in the guest's tree, with all they need, in the order to load.
stock_modules() {
	local file place=10

	grep -E "/($(tr ' ' '|' <<<"$*"))\.ko[^ ]*:" "$KERNEL/modules/modules.dep" |
		awk '{ sub(":", ""); for (i = NF; i; i--) if (!seen[$i]++) print $i }' >"$VM/stock"
	while read -r file; do
		place=$((place + 1))
		xz -dcf "$KERNEL/modules/$file" >"$VM/tree/stock/$place.ko"
	done <"$VM/stock"
}

# carry FILE...: the same for programs and libraries, each at its own path.
carry() {
	local file

	for file in "$@" $(ldd "$@" | grep -oP '=> \K/\S+'); do
		install -D "$file" "$VM/tree$file"
	done
}

setup_file() {
local verbs

	[ -d "$KERNEL/modules" ] || return 0
	verbs=$(PATH=$PATH:/sbin ldconfig -p | grep -oPm1 '/\S+/libibverbs.so.1$')
	mkdir -p "$VM"/tree/{stock,sim,etc/libibverbs.d}
	stock_modules crc32_generic dummy ib_uverbs rdma_rxe nvme
	carry "$verbs" "$(realpath "${verbs%/*}")"/libibverbs/librxe-* "$(PATH=$PATH:/sbin command -v rdma)"
	echo 'driver rxe' >"$VM/tree/etc/libibverbs.d/rxe.driver"
	install -s "$BUILD/tests/vm/gpupeer-wrong-key" "$VM/tree/sim"
	install -s "$BUILD/tests/sim/libsimulated-driver.so" "$VM/tree/sim/libcuda.so.1"
	ln -s libcuda.so.1 "$VM/tree/sim/libnvidia-ml.so.1"
	cp "${INITRAMFS%/*}/modules/test_peers.ko" "$VM/tree"
	"$ROOT/tests/machines/emit" gpu-and-adapter >"$VM/tree/sim/machine"
	(cd "$VM/tree" && find . | cpio --quiet -o -H newc -R 0:0) >"$VM/more"

	guest_plug_model gpu-and-adapter
	cat "$VM/more" >>"$VM/initramfs"
	guest_boot ''
	guest "for module in /stock/*; do insmod \$module; done
		ip link set dummy0 up || ip link add dummy0 type dummy
		ip address add 192.0.2.1/24 dev dummy0; ip link set dummy0 up
		PATH=\$PATH:/usr/sbin:/sbin rdma link add rxe0 type rxe netdev dummy0
		insmod /test_peers.ko adapter=$ADAPTER
		mount --bind /sys/class/infiniband/rxe0/.. $DEVICES/$ADAPTER/infiniband
		mount -t tmpfs none $DEVICES/$ADAPTER/net; mkdir $DEVICES/$ADAPTER/net/dummy0"
}

setup() {
	[ -d "$KERNEL/modules" ] || skip "the kernel's own modules are not at hand"
}

# full PROGRAM
full() {
	run --separate-stderr guest "LD_LIBRARY_PATH=/sim SIM_MACHINE=/sim/machine $1 --full --json"
}

@test "the adapter's names, state and rate are the kernel's" {
	report user
	is ".snapshot.functions[] | select(.address == \"$ADAPTER\") |
		[.kernel_name, .interface, .rdma_state, .rdma_link_layer, .rdma_gigabits]" \
		"[\"rxe0\",\"dummy0\",\"active\",\"ethernet\",$(guest 'cut -d. -f1 /sys/class/infiniband/rxe0/ports/1/rate | cut -d" " -f1')]"
	is 'finding("rdma-adapters").command' "NCCL_IB_HCA='=rxe0'"
}

@test "the loopback passes on the host's memory, and memory that is not there cannot be registered" {
	full gpupeer-diagnose
	echo "# $(jq -r "$LOOPBACK.test_detail" <<<"$output")" >&3
	is "$LOOPBACK | [.stage, .test]" '["registering","failed"]'
	is 'finding("rdma-failed").evidence[0] | test("ibv_reg_dmabuf_mr: .*ibv_reg_mr: ")' true
}

@test "a planted failure is named by its completion status" {
	full /sim/gpupeer-wrong-key
	is .status 1
	echo "# $(jq -r "$LOOPBACK.test_detail" <<<"$output")" >&3
	is 'finding("rdma-failed").evidence[0] |
		test("rxe0 reading the memory of GPU0: completion status (4 .local protection|5 .Work Request Flushed)")' true
}

@test "a port that is down is reported, and is not tested" {
	guest 'ip link set dummy0 down'
	full gpupeer-diagnose
	is '[finding("adapter-down").devices[], .snapshot.gpus[0].loopbacks]' "[\"$ADAPTER\",null]"
}

# The modelled machine goes to domain 10000, where Linux puts what is behind a VMD.
@test "a drive has the name that the kernel gives it, and one in a VMD's domain its route" {
	"$ROOT/tests/machines/emit" drives-redirected | "$ROOT/tests/machines/configspace.py" |
		sed s/^0000:/0001:/ | guest_plug
	sed 's/test_bridge.ko/& first_domain=65535/' "$ROOT/tests/vm/init" | install /dev/stdin "$VM/init"
	cpio --quiet -o -H newc -D "$VM" <<<init >>"$VM/initramfs"
	cat "$VM/more" >>"$VM/initramfs"
	CMDLINE=${CMDLINE% pci=off*} guest_boot '' -drive driver=null-co,if=none,id=disk \
		-device nvme,serial=1,drive=disk,addr=4
	guest 'for module in /stock/*; do insmod $module; done; modprobe gpupeer'
	report user
	is '.drive_pairs[1] | [.from, .to, .path]' '["10000:04:00.0","10000:03:00.0","PIX"]'
	is '.snapshot.functions[] | select(.address == "10000:02:01.0").acs_control' 0x001d
	is '.snapshot.functions[] | select(.kernel_name) | [.address, .kernel_name]' \
		'["0000:00:04.0","nvme0"]'
}
