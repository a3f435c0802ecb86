needs = [core, dependency('threads'), dependency('libsystemd')]
sources = files(
  'clock.c',
  'files.c',
  'handoff.c',
  'log.c',
  'worker.c',
)
