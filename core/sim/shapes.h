/* The simulated mouse's repertoire: ten shapes of whistle, and how one rendition differs from
 * the next. */
#pragma once
#include "core/random.h"

#include <stdbool.h>

enum {
    N_SHAPES = 10,
    SHAPE_KNOTS = 7,
};

struct rendition {
    size_t shape;
    double duration_ms;
    double pitch_hz;
    double depth;   /* scales the shape's changes of pitch */
    double warp;    /* above 1 its turns come later */
    double bend_hz; /* added in the middle of the call */
    double wobble_hz, wobble_cycles, wobble_phase;
};

const char *shape_name(size_t shape);

/* `variation` is 1 for natural spread; at 2 neighbouring shapes run into each other. */
struct rendition shape_vary(size_t shape, double variation, struct random *random);

/* `progress` runs from 0 to 1 through the call. */
double rendition_pitch_hz(const struct rendition *rendition, double progress);
