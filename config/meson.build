config_dependencies = [core, dependency('inih')]
has_max_line = cc.has_header_symbol('ini.h', 'ini_max_line', dependencies: dependency('inih'))
config_library = static_library(
  'config',
  files(
    'config.c',
    'dates.c',
    'lights.c',
    'outputs.c',
    'parse.c',
    'presets.c',
    'settings.c',
    'table.c',
    'triggers.c',
  ),
  c_args: has_max_line ? ['-DHAS_INI_MAX_LINE'] : [],
  include_directories: root,
  dependencies: config_dependencies,
)
config = declare_dependency(
  link_with: config_library,
  include_directories: root,
  dependencies: config_dependencies,
)
