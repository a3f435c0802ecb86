needs = [layers['audio'], dependency('portaudio-2.0'), dependency('alsa')]
sources = files(
  'alsa.c',
  'direct.c',
  'microphone.c',
  'pipe.c',
  'playback.c',
  'ring.c',
  'source.c',
  'usb.c',
)
