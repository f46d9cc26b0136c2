# SPDX-License-Identifier: MIT
import_sources = files(
  'addressed.c',
  'cuda_bandwidth.c',
  'cuda_samples.c',
  'functions.c',
  'import.c',
  'line.c',
  'listing.c',
  'listing_details.c',
  'lspci.c',
  'lspci_tree.c',
  'matrix.c',
  'names.c',
  'numbering.c',
  'nvbandwidth.c',
  'peers.c',
  'platform.c',
  'reader.c',
  'reports.c',
  'roster.c',
  'saved.c',
  'smi_nvlink.c',
  'smi_query.c',
  'smi_topo.c',
  'source.c',
  'system.c',
)
import_needs = [decode, jansson, dependency('zlib')]
import_library = declare_dependency(
  dependencies: import_needs,
  link_with: static_library('import', import_sources, dependencies: import_needs))
