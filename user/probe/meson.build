# SPDX-License-Identifier: MIT
kernels_ptx = files('worker/kernels.ptx')
probe_sources = files(
  'probe.c',
  'progress.c',
  'record.c',
  'run.c',
  'supervisor.c',
  'worker/buffer.c',
  'worker/device.c',
  'worker/engine.c',
  'worker/latency.c',
  'worker/libcuda.c',
  'worker/libnvml.c',
  'worker/peers.c',
  'worker/round.c',
  'worker/serve.c',
  'worker/survey_cuda.c',
  'worker/survey_nvlink.c',
  'worker/survey_nvml.c',
)
kernels_text = custom_target('kernels.inc',
  input: kernels_ptx, output: 'kernels.inc', capture: true,
  command: [find_program('sed'), 's/.*/LINE("&")/', '@INPUT@'])
probe_needs = [model, libm, dependency('threads'), cc.find_library('dl')]
probe_library = declare_dependency(
  dependencies: probe_needs,
  link_with: static_library('probe', probe_sources, kernels_text, dependencies: probe_needs))
