needs = [layers['core-detect']]
sources = files(
  'call.c',
  'call_shape.c',
  'call_start.c',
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
  'sounding.c',
  'texture.c',
  'timbre.c',
)
