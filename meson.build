project(
  'squeakd',
  'c',
  version: '0.3.0',
  license: 'GPL-3.0-or-later',
  meson_version: '>= 0.61',
  default_options: ['c_std=c11', 'warning_level=3', 'optimization=3', 'debug=true'],
)

cc = meson.get_compiler('c')
add_project_arguments(
  '-D_GNU_SOURCE',
  '-D_FILE_OFFSET_BITS=64',
  '-DSQUEAKD_VERSION="@0@"'.format(meson.project_version()),
  '-Wvla',
  '-Wno-missing-field-initializers',
  '-Wshadow',
  '-Wmissing-prototypes',
  # These let loops vectorise, and change no result.
  '-fno-math-errno',
  '-fno-trapping-math',
  '-fopenmp-simd',
  language: 'c',
)
# That pass makes the innermost loop of a weighted sum of rows scalar.
add_project_arguments(cc.get_supported_arguments('-fno-loop-unroll-and-jam'), language: 'c')
root = include_directories('.')

# Each layer is a library that sees only the ones below it.
subdir('core')
subdir('config')
subdir('proto')
subdir('daemon')
squeakd = executable(
  'squeakd',
  'daemon/cli/main.c',
  dependencies: layers['cli'],
  install: true,
)
subdir('python')
if not get_option('wheel')
  # The units wait for the daemon to say that it is ready.
  if libsystemd.found()
    subdir('systemd')
  endif
  subdir('packaging')
endif
if get_option('tests')
  subdir('tests')
endif
