/* Classifies a whistle by its pitch jumps, as Mouse Song Analyzer does. */
#pragma once
#include "core/measure/contour.h"

/* Writes "s" for no jump, or else "u" or "d" for each of the first `max_jumps`, and a NUL. */
void jumps_classify(const struct contour *contour, double hop_ms, double min_jump_hz, char *name,
                    size_t max_jumps);

struct note_point {
    size_t column; /* in the contour */
    float pitch_hz;
};

/* Writes the voiced points, but for scraps too short to be notes. Returns how many. */
size_t jumps_note_points(const struct contour *contour, double hop_ms, double min_jump_hz,
                         struct note_point *points);
