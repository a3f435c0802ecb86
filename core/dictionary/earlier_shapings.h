/* The shapings of earlier releases, by which the dictionaries and models of those still label. */
#pragma once
#include "core/dictionary/shaping.h"

enum {
    EARLIER_WHISTLE_ROWS = 32,
    N_WHISTLE_2_TRAITS = 6,
};

/* Its cells, centred on its pitch and blurred. */
struct traits shape_whistle_1(const struct patch *patch, float *vector);
/* Its line, centred and widened, and whether it rises, falls, turns up and jumps. */
struct traits shape_whistle_2(const struct patch *patch, float *vector);
/* Smoothed, and cut off near its mean level. */
struct traits shape_song_1(const struct patch *patch, float *vector);
/* The same, less the room's colouring. */
struct traits shape_song_2(const struct patch *patch, float *vector);
/* All cells, cut off at their mean. */
struct traits shape_plain_1(const struct patch *patch, float *vector);
