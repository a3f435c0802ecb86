needs = [core, dependency('threads'), dependency('libuv'), dependency('libxxhash'), dependency('libzip')]
libsystemd = dependency('libsystemd', required: get_option('systemd'))
if libsystemd.found()
  needs += declare_dependency(compile_args: '-DHAS_SYSTEMD', dependencies: libsystemd)
endif
sources = files(
  'child.c',
  'clock.c',
  'cores.c',
  'files.c',
  'handoff.c',
  'jobs.c',
  'log.c',
  'output_set.c',
  'progress.c',
  'temporary_folder.c',
  'worker.c',
  'zip.c',
)
