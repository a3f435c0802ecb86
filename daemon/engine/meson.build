needs = [layers['audio'], layers['map']]
sources = files(
  'call_path.c',
  'cage_history.c',
  'calls_file.c',
  'current_store.c',
  'engine.c',
  'pauses.c',
  'relabeller.c',
  'watcher.c',
)
