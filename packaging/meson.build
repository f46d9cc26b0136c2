# SPDX-License-Identifier: MIT
# All that is installed beside the program. systemd and udev read lib/ under /usr and /usr/local.
prefix = get_option('prefix')
pkglibexecdir = get_option('libexecdir') / 'gpupeer'
unitdir = 'lib/systemd/system'

scdoc = find_program('scdoc', native: true, required: false)
if scdoc.found()
  custom_target('manual',
    input: 'gpupeer-diagnose.1.scd',
    output: 'gpupeer-diagnose.1',
    command: ['sh', '-c', '"$0" <"$1"', scdoc, '@INPUT@'],
    capture: true,
    install: true,
    install_dir: get_option('mandir') / 'man1')
else
  warning('scdoc is not installed, so there will be no manual page')
endif

install_data('gpupeer-diagnose.bash',
  rename: 'gpupeer-diagnose',
  install_dir: get_option('datadir') / 'bash-completion/completions')
install_data('alerts.yml')
install_data('slurm-health-check', '../udev/device-nodes', install_dir: pkglibexecdir)

install_data('../udev/70-gpupeer.rules', install_dir: 'lib/udev/rules.d')
install_data('../udev/gpupeer-check.timer', install_dir: unitdir)
foreach unit : ['gpupeer-check.service', 'gpupeer-device-nodes.service']
  configure_file(
    input: '../udev' / unit + '.in',
    output: unit,
    configuration: {
      'bindir': prefix / get_option('bindir'),
      'pkglibexecdir': prefix / pkglibexecdir,
    },
    install_dir: unitdir)
endforeach
