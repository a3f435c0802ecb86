# The package is put together in the build folder, so that PYTHONPATH=BUILD/python finds it. Only a
# wheel installs it.
native_sources = files(
  'native/finder.c',
  'native/frame.c',
  'native/methods.c',
  'native/reading.c',
  '../proto/squeak_create.c',
)
native_map = meson.current_source_dir() / 'native/native.map'
subdir('squeakd')
