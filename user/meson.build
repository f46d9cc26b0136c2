# SPDX-License-Identifier: MIT
# Each folder is a library that includes model/ and no other sibling.
user_include = include_directories('.')
jansson = dependency('jansson')
libm = cc.find_library('m')

subdir('model')
subdir('decode')
subdir('analyze')
subdir('collect')
subdir('import')
subdir('probe')
subdir('report')

main_sources = files('main.c', 'options.c', 'output.c')
