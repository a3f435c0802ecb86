install_data(
  files('../config/example.ini', '../proto/schema.json'),
  install_dir: get_option('datadir') / 'squeakd',
)
install_data(
  'squeakd.bash',
  rename: 'squeakd',
  install_dir: get_option('datadir') / 'bash-completion/completions',
)

if not meson.is_cross_build()
  foreach section, page : {'1': 'squeakd.1', '5': 'squeakd.ini.5'}
    custom_target(
      output: page,
      command: [find_program('manual.sh'), squeakd, section],
      capture: true,
      install: true,
      install_dir: get_option('mandir') / 'man' + section,
    )
  endforeach
endif

doc_dir = get_option('datadir') / 'doc/squeakd'
install_data(files('../README.md', '../CHANGELOG.md'), install_dir: doc_dir)
install_subdir(meson.project_source_root() / 'docs', install_dir: doc_dir)
install_subdir(meson.project_source_root() / 'examples', install_dir: doc_dir)
