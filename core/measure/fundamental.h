/* Measures a bird's syllable as a stack of harmonics: its fundamental, how clear that is, and how
 * fast its level changes. A harmonic sieve (Duifhuis, Willems and Sluyter, 1982) picks the highest
 * fundamental whose harmonics fit the spectrum's peaks, even one that does not sound itself. */
#pragma once
#include "core/spectrum/spectrogram.h"

/* Sets MEASURE_GOODNESS_OF_PITCH, MEASURE_AM_DB_PER_MS and, if there is a pitch, MEASURE_F0_HZ. */
void fundamental_measure(const struct spectrogram *spectrogram, struct span span, double *values);
