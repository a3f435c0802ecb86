/* What else sounds beside a whistle's contour: its own fundamental, or another animal. */
#pragma once
#include "core/measure/contour.h"

/* Moves each note that follows a harmonic down to its fundamental. Returns false if for most of the
 * call that lies below the band, so that it is no call. A lesser part that does is made unvoiced.
 */
bool harmonics_find_fundamental(const struct spectrogram *spectrogram, struct span span,
                                struct contour *contour);

/* Whether a second whistle, which is no harmonic and no echo, sounds for a while beside the
 * contour. If so, any part of the contour that has stepped over to that one is made unvoiced. */
bool harmonics_separate_overlap(const struct spectrogram *spectrogram, struct span span,
                                struct contour *contour);
