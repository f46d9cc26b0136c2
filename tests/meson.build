# SPDX-License-Identifier: MIT
cmocka = dependency('cmocka')

subdir('unit')
subdir('gpu')
subdir('fuzz')
subdir('vm')
