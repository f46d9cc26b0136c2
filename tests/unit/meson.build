# SPDX-License-Identifier: MIT
foreach name : [
  'islands',
  'random_machines',
  'system',
]
  executable('test-' + name, name + '.c',
    dependencies: [cmocka, analyze_library, import_library, report_library])
endforeach
