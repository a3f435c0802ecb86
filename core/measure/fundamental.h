/* Measures a bird's syllable as a stack of harmonics: its fundamental, how clear that is, and how
 * fast its level changes. A harmonic sieve (Duifhuis, Willems and Sluyter, 1982) finds each frame's
 * candidates, even a fundamental that does not sound itself. A Viterbi search then picks those that
 * join up, so that the pitch does not hop between octaves. */
#pragma once
#include "core/spectrum/spectrogram.h"

struct fundamental {
    float *pitches_hz; /* They are at even steps from the onset, and NaN where there is no pitch. */
    size_t n;
    double step_ms;
};

/* Sets f0_hz, goodness_of_pitch and am_db_per_ms among the values of struct measures. The caller
 * frees the pitches. */
struct fundamental fundamental_measure(const struct spectrogram *spectrogram, struct span span,
                                       double *values);

/* Returns the fundamental in the span's last milliseconds, or NaN. The span must be short. */
float fundamental_at_end(const struct spectrogram *spectrogram, struct span span);
