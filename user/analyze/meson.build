# SPDX-License-Identifier: MIT
analyze_sources = files(
  'analyze.c',
  'forecast.c',
)
