needs = [layers['audio'], dependency('portaudio-2.0'), dependency('alsa')]
sources = files(
  'alsa.c',
  'device_list.c',
  'direct.c',
  'file_survey.c',
  'folder_listing.c',
  'folder_reader.c',
  'microphone.c',
  'paced.c',
  'pipe.c',
  'playback.c',
  'probe.c',
  'ring.c',
  'source.c',
  'stream.c',
  'usb.c',
)
