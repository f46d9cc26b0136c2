# SPDX-License-Identifier: MIT
cmocka = dependency('cmocka')

subdir('unit')
subdir('gpu')
subdir('fuzz')
subdir('vm')

test('cli', find_program('cli/run'),
  env: {'BUILD': meson.project_build_root()},
  protocol: 'tap',
  suite: 'cli',
  timeout: 1800)
