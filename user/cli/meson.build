# SPDX-License-Identifier: MIT
cli_sources = files(
  'files.c',
  'main.c',
  'options.c',
  'output.c',
  'write.c',
)
