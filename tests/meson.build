# SPDX-License-Identifier: MIT
cmocka = dependency('cmocka')

subdir('unit')
subdir('sim')
subdir('gpu')
subdir('fuzz')
subdir('vm')
