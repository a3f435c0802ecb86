needs = [layers['store'], dependency('sndfile')]
sources = files(
  'audio_hash.c',
  'audio_writer.c',
  'audiomoth.c',
  'cbin.c',
  'clip_buffer.c',
  'clips.c',
  'continuous_audio.c',
  'disk_outlook.c',
  'read_ahead.c',
  'riff.c',
  'samples.c',
  'sound_file.c',
  'start_time.c',
  'track.c',
)
