needs = [layers['core-measure'], blas]
sources = files(
  'affinity.c',
  'align.c',
  'map.c',
  'repulsion.c',
  'seeding.c',
  'slice_features.c',
  'tsne.c',
)
