# SPDX-License-Identifier: MIT
import_sources = files(
  'saved.c',
)
import_needs = [model, jansson, dependency('zlib')]
import_library = declare_dependency(
  dependencies: import_needs,
  link_with: static_library('import', import_sources, dependencies: import_needs))
