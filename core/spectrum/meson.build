needs = [basics, dependency('fftw3f'), dependency('threads')]
sources = files(
  'broadband.c',
  'detector_config.c',
  'input.c',
  'lines.c',
  'masking.c',
  'noise_floor.c',
  'row_pool.c',
  'sensitivity.c',
  'spectrogram.c',
  'speech.c',
  'strip.c',
  'tuning.c',
)
