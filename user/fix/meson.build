# SPDX-License-Identifier: MIT
fix_sources = files(
  'fix.c',
  'parameter.c',
)
