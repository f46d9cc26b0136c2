# SPDX-License-Identifier: MIT
model_sources = files(
  'address.c',
  'catalogue.c',
  'comparison.c',
  'diagnosis.c',
  'edit.c',
  'endpoint.c',
  'function.c',
  'gpu.c',
  'job.c',
  'measurement.c',
  'session.c',
  'snapshot.c',
  'system.c',
  'tree.c',
)
