needs = [layers['events'], dependency('sqlite3', version: '>= 3.38'), dependency('zlib')]
sources = files(
  'calls.c',
  'calls_table.c',
  'database.c',
  'dictionaries.c',
  'edits.c',
  'events.c',
  'hosts.c',
  'maps.c',
  'migrations.c',
  'open.c',
  'outbox.c',
  'overviews.c',
  'packing.c',
  'patch_scan.c',
  'patches.c',
  'recordings.c',
  'store.c',
  'training_sets.c',
  'transaction.c',
  'trials.c',
)
embedded = {'migration_files': files(
  'migrations/001-first-release.sql',
  'migrations/002-remote-cages.sql',
  'migrations/003-views.sql',
  'migrations/004-interference.sql',
)}
