# SPDX-License-Identifier: MIT
compare_sources = files(
  'changes.c',
  'compare.c',
  'profile.c',
  'traits.c',
)
