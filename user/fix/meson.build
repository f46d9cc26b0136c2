# SPDX-License-Identifier: MIT
fix_sources = files(
  'fix.c',
  'hazards.c',
  'parameter.c',
  'ports.c',
  'script.c',
  'script_boot.c',
  'selectors.c',
  'wording.c',
)
