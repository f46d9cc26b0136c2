# SPDX-License-Identifier: MIT
foreach name : [
  'islands',
  'random_machines',
  'config',
  'cut_short',
  'schema',
  'system',
]
  executable('test-' + name, name + '.c',
    dependencies: [cmocka, analyze_library, import_library, report_library])
endforeach
