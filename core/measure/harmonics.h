/* Finds what else sounds beside a whistle's contour: its own fundamental, or another animal. */
#pragma once
#include "core/measure/contour.h"

/* Moves each note that follows a harmonic down to its fundamental. Returns false if most of the
 * contour then lies below the band, which makes the sound no call. Otherwise any points below the
 * band are made unvoiced. */
bool harmonics_find_fundamental(const struct spectrogram *spectrogram, struct span span,
                                struct contour *contour);

/* Returns whether a second whistle, which is no harmonic and no echo, sounds for a while beside the
 * contour. If so, all of the contour but its loudest note is made unvoiced. */
bool harmonics_separate_overlap(const struct spectrogram *spectrogram, struct span span,
                                struct contour *contour);
