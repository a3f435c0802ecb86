/* Recognises what a recorder adds to a sound: the harmonics of clipping, and the mirror image of
 * whatever lies above half its sample rate. */
#pragma once
#include "core/measure/contour.h"

/* Returns the bin at which a sound of this bin appears. Both may be fractions. */
static inline float folded_bin(const struct spectrogram *spectrogram, float bin)
{
    return fabsf(remainderf(bin, (float)spectrogram->window_frames));
}

/* Returns whether the waveform reaches full scale, or has flat tops at any lower level. */
bool span_is_clipped(const struct spectrogram *spectrogram, struct span span);

/* Returns whether the contour of a clipped span is only what clipping has made of a louder sound
 * below the band. */
bool contour_is_distortion(const struct spectrogram *spectrogram, struct span span,
                           const struct contour *contour);

/* Gives the points that have passed half the sample rate their true pitch. They keep their bins. */
void contour_unfold(const struct spectrogram *spectrogram, struct contour *contour);
