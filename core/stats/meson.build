needs = [basics]
sources = files(
  'agreement.c',
  'bootstrap.c',
  'dispersion.c',
  'likeness.c',
  'matching.c',
  'mean_distance.c',
  'motif.c',
  'notices.c',
  'novelty.c',
  'overlap.c',
  'predictability.c',
  'rarefaction.c',
  'usual_rate.c',
)
