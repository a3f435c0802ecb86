package_files = [
  '__init__.py',
  '_native.py',
  'calls.py',
  'detection.py',
  'live.py',
  'methods.py',
  'nwb.py',
  'py.typed',
  'result.py',
]
foreach name : package_files
  configure_file(input: name, output: name, copy: true)
endforeach

package_dir = ''
if get_option('wheel')
  python = import('python').find_installation()
  python.install_sources(package_files, subdir: 'squeakd', pure: false)
  package_dir = python.get_install_dir(subdir: 'squeakd', pure: false)
endif

shared_library(
  'native',
  native_sources,
  dependencies: layers['app'],
  link_args: ['-Wl,--version-script=' + native_map, '-Wl,--gc-sections'],
  link_depends: native_map,
  install: get_option('wheel'),
  install_dir: package_dir,
)
