# SPDX-License-Identifier: MIT
collect_sources = files(
  'class.c',
  'collect.c',
  'devices.c',
  'file.c',
  'locality.c',
  'module.c',
  'nodes.c',
  'nvidia.c',
  'platform.c',
  'registers.c',
  'watch.c',
)
collect_needs = [decode, dependency('libudev'), dependency('libkmod')]
collect_library = declare_dependency(
  dependencies: collect_needs,
  link_with: static_library('collect', collect_sources, dependencies: collect_needs))
