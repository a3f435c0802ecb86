/* The measures that need a call's whole spectrum: loudness, tonality, harmonics, modulation. */
#pragma once
#include "core/measure/contour.h"

/* Sets the measures of loudness, tonality and purity in `values`, which is indexed by enum measure.
 * For song it also sets Wiener entropy, mean frequency and frequency modulation. */
void timbre_measure(enum call_kind kind, const struct spectrogram *spectrogram, struct span span,
                    const struct contour *contour, double *values);

/* Whether a second ridge runs at twice or half the pitch for part of the call. */
bool timbre_has_harmonic(const struct spectrogram *spectrogram, struct span span,
                         const struct contour *contour);
