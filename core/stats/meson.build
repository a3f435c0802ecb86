# GSL's pkg-config file would also link its own BLAS, which must not take the place of OpenBLAS.
needs = [basics, cc.find_library('gsl', has_headers: 'gsl/gsl_cdf.h')]
sources = files(
  'accuracy.c',
  'agreement.c',
  'contrast.c',
  'coverage.c',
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
