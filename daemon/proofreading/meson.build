needs = [layers['capture']]
sources = files(
  'correcting.c',
  'excerpts.c',
  'locating.c',
  'measuring.c',
  'recording_audio.c',
)
