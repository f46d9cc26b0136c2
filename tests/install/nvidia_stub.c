// SPDX-License-Identifier: GPL-2.0-only
/*
 * For tests only: what nvidia-modprobe and systemd's device filter see of NVIDIA's modules. Built
 * as nvidia.ko or nvidia_uvm.ko, it has that module's character devices, which can be opened.
 */
#include <linux/fs.h>
#include <linux/module.h>
#include <linux/proc_fs.h>

#define NVIDIA_MAJOR 195

static const struct file_operations operations = { .owner = THIS_MODULE };

static int __init stub_init(void)
{
	if (strcmp(KBUILD_MODNAME, "nvidia"))
		return min(register_chrdev(0, "nvidia-uvm", &operations), 0);

	proc_mkdir("driver/nvidia", NULL);
	proc_mkdir("driver/nvidia/gpus", NULL);
	proc_mkdir("driver/nvidia/gpus/0001:03:00.0", NULL);
	proc_mkdir("driver/nvidia/gpus/0001:04:00.0", NULL);
	return register_chrdev(NVIDIA_MAJOR, "nvidia-frontend", &operations);
}
module_init(stub_init);

MODULE_DESCRIPTION("Stands in for NVIDIA's modules in gpupeer's tests");
MODULE_LICENSE("GPL");
