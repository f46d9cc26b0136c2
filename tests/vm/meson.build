# SPDX-License-Identifier: MIT
executable('watch-around', 'watch-around.c', dependencies: [collect_library, report_library])
