needs = [basics, dependency('fftw3f'), cc.find_library('fftw3f_threads')]
sources = files(
  'broadband.c',
  'detector_config.c',
  'input.c',
  'lines.c',
  'masking.c',
  'noise_floor.c',
  'spectrogram.c',
  'speech.c',
  'strip.c',
  'tuning.c',
)
