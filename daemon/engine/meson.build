needs = [layers['audio'], layers['map']]
sources = files(
  'call_path.c',
  'calls_file.c',
  'current_store.c',
  'engine.c',
  'pauses.c',
  'relabeller.c',
)
