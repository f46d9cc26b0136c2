# SPDX-License-Identifier: MIT
collect_sources = files(
)
collect_needs = [model, dependency('libudev'), dependency('libkmod')]
collect_library = declare_dependency(
  dependencies: collect_needs,
  link_with: static_library('collect', collect_sources, dependencies: collect_needs))
