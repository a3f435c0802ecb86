needs = [layers['engine'], layers['source']]
sources = files(
  'cage.c',
  'cage_set.c',
  'capture_thread.c',
  'channel.c',
  'input_health.c',
  'listening_time.c',
)
