needs = [layers['core-detect'], layers['core-measure'], layers['core-sync']]
sources = files(
  'accessors.c',
  'best_channel.c',
  'channel.c',
  'channel_group.c',
  'copies.c',
  'copy_fit.c',
  'copy_match.c',
  'input_health.c',
  'interference.c',
  'leak_mask.c',
  'listener.c',
  'neighbours.c',
  'overheard.c',
  'peak_log.c',
  'pings.c',
  'rack.c',
)
