needs = [basics]
sources = files(
  'alignment.c',
  'clock_fit.c',
  'clock_jumps.c',
  'idle_level.c',
  'interval_index.c',
  'pace.c',
  'pulse_search.c',
  'pulse_train.c',
  'pulse_walk.c',
  'pulses.c',
  'timeline.c',
)
