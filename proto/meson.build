proto_dependencies = [config, dependency('libcjson')]
proto_library = static_library(
  'proto',
  files(
    'annotations.c',
    'csv.c',
    'dictionary_file.c',
    'events.c',
    'fields.c',
    'health.c',
    'json.c',
    'message.c',
    'metadata.c',
    'provenance.c',
    'relay.c',
    'request.c',
    'table.c',
    'timestamp.c',
  ),
  include_directories: root,
  dependencies: proto_dependencies,
)
proto = declare_dependency(
  link_with: proto_library,
  include_directories: root,
  dependencies: proto_dependencies,
)

install_data('schema.json', install_dir: get_option('datadir') / 'squeakd')
