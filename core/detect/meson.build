needs = [layers['core-spectrum'], layers['core-stats'], blas]
sources = files(
  'context.c',
  'cues.c',
  'decoder.c',
  'detector.c',
  'findings.c',
  'fitting.c',
  'given_segments.c',
  'lesson.c',
  'model_segmenter.c',
  'network.c',
  'segmenter.c',
  'song.c',
  'syllable.c',
  'training.c',
  'whistle.c',
)
