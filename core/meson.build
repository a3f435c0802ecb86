# In the order of the data. Each folder is a library, and can need only those before it. Its
# meson.build sets `needs` and `sources`.
core_folders = [
  'stats',
  'sync',
  'spectrum',
  'detect',
  'measure',
  'listen',
  'map',
  'dictionary',
  'trigger',
  'sim',
]

blas = [dependency('openblas', include_type: 'system')]
# Debian keeps LAPACKE in a library of its own. In conda-forge it is part of OpenBLAS.
if not cc.has_function('LAPACKE_dposv', dependencies: blas)
  blas += dependency('lapacke')
endif
basics = declare_dependency(
  link_with: static_library(
    'basics',
    files('channel_set.c', 'error.c', 'health.c', 'memory.c', 'numbers.c', 'text.c', 'vocabulary.c'),
    include_directories: root,
  ),
  include_directories: root,
  dependencies: cc.find_library('m'),
)

layers = {}
libraries = {}
core = []
foreach folder : core_folders
  subdir(folder)
  library = static_library(folder, sources, dependencies: needs)
  libraries += {'core-' + folder: library}
  layers += {'core-' + folder: declare_dependency(link_with: library, dependencies: needs)}
  core += layers['core-' + folder]
endforeach
