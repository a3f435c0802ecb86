needs = [layers['capture']]
sources = files(
  'applying.c',
  'call_clips.c',
  'correcting.c',
  'excerpts.c',
  'identity.c',
  'locating.c',
  'measuring.c',
  'recording_audio.c',
  'replay.c',
)
