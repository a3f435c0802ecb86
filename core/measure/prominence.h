/* Tells a whistle, which is a thin line, from the peaks that a contour finds in a patch of noise.
 *
 * The detector estimates noise from frequencies far from a peak (broadband.h). That misses noise
 * which is narrower, or which lies at the bottom of the spectrum, as most bedding does. */
#pragma once
#include "core/measure/contour.h"

/* Returns whether the contour is, for some milliseconds on end, far above the bins on both sides.
 */
bool contour_is_prominent(const struct spectrogram *spectrogram, struct span span,
                          const struct contour *contour);

/* Returns whether it is too little above those bins for a whistle of its pitch. */
bool contour_is_noise(const struct spectrogram *spectrogram, struct span span,
                      const struct contour *contour);
