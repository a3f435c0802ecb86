#include "core/sim/shapes.h"

#include <assert.h>

/* The pitch is interpolated between knots, the last of which is at progress 1. Two at the same
 * progress are a jump. */
struct knot {
    double progress, offset_khz;
};

static const struct shape {
    const char *name;
    double duration_ms, pitch_khz;
    bool rounded; /* cosine interpolation, instead of linear */
    struct knot knots[SHAPE_KNOTS];
} shapes[N_SHAPES] = {
    {"flat", 50, 66, false, {{0, 0}, {1, 1}}},
    {"short", 11, 74, false, {{0, -1}, {1, 2}}},
    {"up", 38, 68, false, {{0, -11}, {0.6, 4}, {1, 10}}},
    {"down", 45, 72, false, {{0, 10}, {0.5, -2}, {1, -9}}},
    {"chevron", 70, 70, true, {{0, -10}, {0.45, 8}, {1, -8}}},
    {"valley", 55, 72, true, {{0, 8}, {0.5, -7}, {1, 9}}},
    {"step-up", 55, 72, false, {{0, -11}, {0.5, -8}, {0.5, 10}, {1, 11}}},
    {"step-down", 60, 68, false, {{0, 9}, {0.5, 11}, {0.5, -9}, {1, -11}}},
    {"two-steps", 85, 66, false, {{0, -8}, {0.3, -6}, {0.3, 15}, {0.65, 16}, {0.65, -6}, {1, -8}}},
    {"wave", 110, 70, true, {{0, -7}, {0.25, 7}, {0.5, -6}, {0.75, 7}, {1, -6}}},
};

/* In standard deviations. */
static const double max_deviations = 2.5;

const char *shape_name(size_t shape)
{
    assert(shape < N_SHAPES);
    return shapes[shape].name;
}

static double clipped_normal(struct random *random, double deviation)
{
    return deviation * fmax(-max_deviations, fmin(max_deviations, random_normal(random)));
}

struct rendition shape_vary(size_t shape, double variation, struct random *random)
{
    assert(shape < N_SHAPES);
    struct rendition rendition = {.shape = shape};
    rendition.duration_ms =
        shapes[shape].duration_ms * exp(clipped_normal(random, 0.18 * variation));
    rendition.pitch_hz = 1e3 * shapes[shape].pitch_khz + clipped_normal(random, 4000 * variation);
    rendition.depth = exp(clipped_normal(random, 0.18 * variation));
    rendition.warp = exp(clipped_normal(random, 0.12 * variation));
    rendition.bend_hz = clipped_normal(random, 800 * variation);
    rendition.wobble_hz = random_between(random, 100, 600 * fmax(variation, 0.2));
    rendition.wobble_cycles = rendition.duration_ms / random_between(random, 15, 40);
    rendition.wobble_phase = random_between(random, 0, 2 * M_PI);
    return rendition;
}

double rendition_pitch_hz(const struct rendition *rendition, double progress)
{
    const struct shape *shape = &shapes[rendition->shape];
    double warped = pow(fmin(progress, 1), rendition->warp);
    const struct knot *to = &shape->knots[1];
    while (to->progress < warped)
        to++;
    const struct knot *from = to - 1;
    double share = (warped - from->progress) / (to->progress - from->progress);
    if (shape->rounded)
        share = (1 - cos(M_PI * share)) / 2;
    double offset_khz = from->offset_khz + share * (to->offset_khz - from->offset_khz);
    double wobble = sin(2 * M_PI * rendition->wobble_cycles * progress + rendition->wobble_phase);
    return rendition->pitch_hz + 1e3 * rendition->depth * offset_khz +
           rendition->bend_hz * sin(M_PI * progress) + rendition->wobble_hz * wobble;
}
