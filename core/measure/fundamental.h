/* A bird's syllable as a stack of harmonics: its fundamental, how clear that is, and how fast its
 * level changes. The fundamental is the highest whose harmonics fit the spectrum's peaks (a
 * harmonic sieve; Duifhuis, Willems and Sluyter, 1982), so it need not sound itself. */
#pragma once
#include "core/spectrum/spectrogram.h"

/* Sets those three among the values of measures.h. */
void fundamental_measure(const struct spectrogram *spectrogram, struct span span, double *values);
