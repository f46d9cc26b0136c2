# SPDX-License-Identifier: MIT
cli_sources = files(
  'main.c',
  'options.c',
  'output.c',
)
