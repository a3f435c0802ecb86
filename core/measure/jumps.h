/* Classifies a whistle by its pitch jumps, as Mouse Song Analyzer does. */
#pragma once
#include "core/measure/contour.h"

/* Writes the jump class to `name`, which needs max_jumps + 1 bytes: "s" if there is no jump, or
 * else "u" (up) or "d" (down) for each of the first `max_jumps`. */
void jumps_classify(const struct contour *contour, double hop_ms, double min_jump_hz, char *name,
                    size_t max_jumps);

struct note_point {
    size_t column; /* the point's index in the contour */
    float pitch_hz;
};

/* Copies the voiced points to `points`, which needs room for the whole contour, and leaves out
 * pieces too short to be notes. Returns how many it copied. */
size_t jumps_note_points(const struct contour *contour, double hop_ms, double min_jump_hz,
                         struct note_point *points);
