needs = [layers['engine'], layers['source']]
sources = files(
  'best_channel.c',
  'cage.c',
  'cage_set.c',
  'capture_thread.c',
  'channel.c',
  'channel_group.c',
  'input_health.c',
  'listening_time.c',
)
