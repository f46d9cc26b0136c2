# SPDX-License-Identifier: MIT
decode = declare_dependency(
  dependencies: model,
  link_with: static_library('decode',
    'cuda_error.c',
    'kernel_log.c',
    'platform.c',
    'product.c',
    'registry.c',
    dependencies: model))
