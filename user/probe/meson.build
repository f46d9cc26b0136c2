# SPDX-License-Identifier: MIT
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
  'worker/library.c',
  'worker/peers.c',
  'worker/round.c',
  'worker/serve.c',
  'worker/survey_cuda.c',
  'worker/survey_nvlink.c',
  'worker/survey_nvml.c',
)
kernels_ptx = files('worker/kernels.ptx')
probe_sources += custom_target('kernels.inc',
  input: kernels_ptx, output: 'kernels.inc', capture: true,
  command: [find_program('sed'), 's/.*/LINE("&")/', '@INPUT@'])
