needs = [layers['dictionary']]
sources = files(
  'cage_map.c',
  'mapper.c',
  'stored_calls_map.c',
)
