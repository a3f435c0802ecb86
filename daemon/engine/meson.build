needs = [layers['audio'], layers['map']]
sources = files(
  'call_path.c',
  'engine.c',
)
