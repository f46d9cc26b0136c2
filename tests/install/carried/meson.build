# SPDX-License-Identifier: MIT
# Finds the libraries as the tool's own build does.
project('carried', 'c')

executable('carried', 'carried.c', dependencies: [dependency('expat'), dependency('libarchive')])
