needs = [layers['core-spectrum']]
sources = files(
  'call.c',
  'call_shape.c',
  'contour.c',
  'fundamental.c',
  'harmonics.c',
  'jumps.c',
  'legs.c',
  'measures.c',
  'patch.c',
  'texture.c',
  'timbre.c',
)
