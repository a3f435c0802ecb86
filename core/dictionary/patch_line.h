/* A whistle's patch as a line: its pitch in each column, whatever its loudness there. */
#pragma once
#include "core/signal/patch.h"

/* The ways in which papers tell whistles apart. */
enum movement {
    MOVEMENT_RISES,
    MOVEMENT_FALLS,
    MOVEMENT_TURNS_UP, /* rises after it has fallen */
    MOVEMENT_JUMPS,
    N_MOVEMENTS,
};

struct patch_line {
    float rows[PATCH_COLUMNS]; /* interpolated over silences */
    /* Each is 0 or 1, and in between only for a movement that is near its limit. */
    float movements[N_MOVEMENTS];
};

struct patch_line patch_line_of(const struct patch *patch);
