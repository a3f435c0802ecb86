needs = [layers['dictionary']]
sources = files(
  'cage_map.c',
  'map_feed.c',
  'map_labels.c',
  'mapper.c',
  'stored_calls_map.c',
)
