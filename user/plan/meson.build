# SPDX-License-Identifier: MIT
plan_sources = files(
  'patterns.c',
  'plan.c',
  'request.c',
  'safety.c',
)
