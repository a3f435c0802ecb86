/* The pitch of a call through time: ridge tracking by a Viterbi search over each column's strongest
 * peaks, which allows jumps and silences. */
#pragma once
#include "core/spectrum/spectrogram.h"

struct contour_point {
    bool voiced; /* the other fields mean nothing without it */
    size_t bin;
    float pitch_hz;
    float power; /* of the ridge's five bins */
    float noise; /* of the same */
};

/* One point a column. At least one is voiced. */
struct contour {
    struct contour_point *points;
    size_t n_points;
};

/* The span is not empty. */
struct contour contour_trace(const struct spectrogram *spectrogram, struct span span);
void contour_free(struct contour *contour);

/* A voiced point for the ridge around this bin. */
struct contour_point contour_point_at(const struct spectrogram *spectrogram, struct column column,
                                      size_t bin);
