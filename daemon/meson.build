# In the order of the data. Each folder is a library, and can need only those before it. Its
# meson.build sets `needs` and `sources`, and perhaps `embedded`: files to build into the program.
folders = [
  'system',
  'events',
  'store',
  'audio',
  'source',
  'output',
  'dictionary',
  'map',
  'engine',
  'capture',
  'proofreading',
  'page',
  'analysis',
  'study',
  'mqtt',
  'hub',
  'notify',
  'api',
  'socket',
  'http',
  'app',
  'cli',
]

embed = find_program('system/embed.sh')
foreach folder : folders
  embedded = {}
  subdir(folder)
  foreach table, inputs : embedded
    sources += custom_target(
      input: inputs,
      output: table + '.c',
      command: [embed, table, '@INPUT@'],
      capture: true,
    )
  endforeach
  library = static_library(folder, sources, dependencies: needs)
  libraries += {folder: library}
  layers += {folder: declare_dependency(link_with: library, dependencies: needs)}
endforeach
