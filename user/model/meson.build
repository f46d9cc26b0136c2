# SPDX-License-Identifier: MIT
model = declare_dependency(
  include_directories: user_include,
  link_with: static_library('model',
    'address.c',
    'config.c',
    'diagnosis.c',
    'error.c',
    'field.c',
    'function.c',
    'gpu.c',
    'measurement.c',
    'pool.c',
    'session.c',
    'snapshot.c',
    'system.c',
    'text.c',
    'tree.c',
    include_directories: user_include))
