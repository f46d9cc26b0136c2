# SPDX-License-Identifier: MIT
report_sources = files(
  'compare.c',
  'prometheus.c',
  'json_snapshot.c',
  'json.c',
  'bandwidth.c',
  'drawing.c',
  'figures.c',
  'heatmap.c',
  'html.c',
  'label.c',
  'markup.c',
  'pair.c',
  'section.c',
  'sheet.c',
  'symbol.c',
  'terminal.c',
  'text.c',
  'topology.c',
  'trace.c',
)
report_assets = custom_target('assets.c',
  input: ['page.css', 'page.js'],
  output: 'assets.c',
  command: [find_program('embed.py'), '@INPUT@'],
  capture: true)
report_needs = [model, jansson, libm, dependency('smartcols')]
report_library = declare_dependency(
  dependencies: report_needs,
  link_with: static_library('report', report_sources, report_assets, dependencies: report_needs))
