# SPDX-License-Identifier: MIT
probe_sources = files(
)
probe_needs = [model, dependency('threads'), cc.find_library('dl')]
probe_library = declare_dependency(
  dependencies: probe_needs,
  link_with: static_library('probe', probe_sources, dependencies: probe_needs))
