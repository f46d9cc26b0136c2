# SPDX-License-Identifier: MIT
analyze_sources = files(
  'compare.c',
  'compare_changes.c',
  'compare_profile.c',
  'compare_traits.c',
  'plan.c',
  'plan_patterns.c',
  'plan_request.c',
  'plan_safety.c',
)
analyze_needs = [model, libm]
analyze_library = declare_dependency(
  dependencies: analyze_needs,
  link_with: static_library('analyze', analyze_sources, dependencies: analyze_needs))
