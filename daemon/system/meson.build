needs = [core, dependency('threads'), dependency('libsystemd')]
sources = files(
  'clock.c',
  'files.c',
  'handoff.c',
  'jobs.c', 'log.c',
  'worker.c',
)
