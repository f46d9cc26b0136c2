# SPDX-License-Identifier: MIT
executable('watch-around', 'watch-around.c', dependencies: [collect_library, report_library])

executable('gpupeer-wrong-key', cli_sources, 'wrong-key.c',
  link_args: '-Wl,--wrap=libibverbs_load',
  dependencies: [analyze_library, collect_library, import_library, probe_library, report_library])
