needs = [layers['core-detect'], layers['core-measure'], layers['core-sync']]
sources = files(
  'copy_match.c',
  'crosstalk.c',
  'detector.c',
  'leak_mask.c',
  'overheard.c',
  'peak_log.c',
  'pings.c',
  'rack.c',
)
