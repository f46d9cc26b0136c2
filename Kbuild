# SPDX-License-Identifier: GPL-2.0-only
obj-m += gpupeer.o
gpupeer-y := kmod/class.o kmod/config.o kmod/hop.o
