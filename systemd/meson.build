unit_dir = get_option('prefix') / get_option('unit_dir')
configure_file(
  input: 'squeakd.service.in',
  output: 'squeakd.service',
  configuration: {'bindir': get_option('prefix') / get_option('bindir')},
  install_dir: unit_dir,
)
install_data('squeakd.socket', install_dir: unit_dir)
install_data(
  'squeakd.sysusers',
  rename: 'squeakd.conf',
  install_dir: get_option('prefix') / 'lib/sysusers.d',
)
