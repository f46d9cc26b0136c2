# SPDX-License-Identifier: MIT
report_sources = files(
  'compare.c',
  'prometheus.c',
  'json_snapshot.c',
  'json.c',
)
report_needs = [model, jansson, libm, dependency('smartcols')]
report_library = declare_dependency(
  dependencies: report_needs,
  link_with: static_library('report', report_sources, dependencies: report_needs))
