needs = [layers['dictionary']]
sources = files(
  'cage_map.c',
  'map_feed.c',
  'mapper.c',
  'stored_calls_map.c',
)
