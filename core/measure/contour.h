/* The pitch of a call through time: ridge tracking by a Viterbi search over each column's strongest
 * peaks, which allows jumps and silences. */
#pragma once
#include "core/spectrum/spectrogram.h"

struct contour_point {
    bool voiced; /* if false, the call is silent here and the other fields mean nothing */
    size_t bin;
    float pitch_hz;
    float power; /* summed over the ridge's five bins */
    float noise; /* summed over those five bins too */
};

/* A contour has one point for each column of the call. At least one point is voiced. */
struct contour {
    struct contour_point *points;
    size_t n_points;
};

/* The span must not be empty. The caller frees the result with contour_free. */
struct contour contour_trace(const struct spectrogram *spectrogram, struct span span);
void contour_free(struct contour *contour);

/* A voiced point for the ridge around this bin. */
struct contour_point contour_point_at(const struct spectrogram *spectrogram, struct column column,
                                      size_t bin);
