# SPDX-License-Identifier: MIT
decode_sources = files(
  'config.c',
  'cuda_error.c',
  'kernel_log.c',
  'platform.c',
  'product.c',
  'registry.c',
  'slot.c',
)
