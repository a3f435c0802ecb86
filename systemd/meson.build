unit_dir = get_option('prefix') / get_option('unit_dir')
foreach service : ['squeakd.service', 'squeakd-digest.service']
  configure_file(
    input: service + '.in',
    output: service,
    configuration: {'bindir': get_option('prefix') / get_option('bindir')},
    install_dir: unit_dir,
  )
endforeach
install_data('squeakd.socket', 'squeakd-digest.timer', install_dir: unit_dir)
install_data(
  'squeakd.sysusers',
  rename: 'squeakd.conf',
  install_dir: get_option('prefix') / 'lib/sysusers.d',
)
