config_dependencies = [core, dependency('inih')]
config_library = static_library(
  'config',
  files(
    'config.c',
    'parse.c',
    'presets.c',
    'settings.c',
    'table.c',
  ),
  include_directories: root,
  dependencies: config_dependencies,
)
config = declare_dependency(
  link_with: config_library,
  include_directories: root,
  dependencies: config_dependencies,
)

install_data('example.ini', install_dir: get_option('datadir') / 'squeakd')
