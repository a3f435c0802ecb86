needs = [layers['core-detect']]
sources = files(
  'call.c',
  'call_shape.c',
  'concurrent.c',
  'contour.c',
  'distortion.c',
  'fundamental.c',
  'harmonics.c',
  'jumps.c',
  'legs.c',
  'measures.c',
  'patch.c',
  'prominence.c',
  'texture.c',
  'timbre.c',
)
