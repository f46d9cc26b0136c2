# SPDX-License-Identifier: MIT
executable('engine-on-gpu', 'engine.c', dependencies: probe_library)
