needs = [layers['capture']]
sources = files(
  'applying.c',
  'call_clips.c',
  'correcting.c',
  'excerpts.c',
  'grid.c',
  'identity.c',
  'locating.c',
  'measuring.c',
  'queue.c',
  'recording_audio.c',
  'replay.c',
  'sample.c',
)
