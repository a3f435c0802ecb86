#include "core/measure/call_shape.h"

#include "core/measure/legs.h"
#include "core/memory.h"

#include <stdlib.h>

const char *const call_shape_names[N_CALL_SHAPES + 1] = {
    "",        "short",     "flat",      "up",        "down",        "chevron", "reverse_chevron",
    "complex", "step_up",   "step_down", "two_steps", "multi_steps", "22_khz",  "step",
    "trill",   "modulated", NULL};

const char *const rat_class_names[N_RAT_CLASSES + 1] = {"", "22_khz_long", "22_khz_short", "50_khz",
                                                        NULL};

enum {
    MEDIAN_POINTS = 5,
    MIN_TRILL_LEGS = 4, /* two whole cycles */
};

static const double min_long_22_khz_ms = 300;
static const double trill_change_share = 0.28; /* A trill's swing is this share of change_hz. */
static const double trill_smoothing_ms = 2;
static const double max_trill_slope_hz_per_ms = 4000;

static enum call_shape mouse_shape(struct legs legs, const char *jumps)
{
    if (jumps[0] != 's')
        return strlen(jumps) > 2 ? SHAPE_MULTI_STEPS
               : jumps[1]        ? SHAPE_TWO_STEPS
               : jumps[0] == 'u' ? SHAPE_STEP_UP
                                 : SHAPE_STEP_DOWN;
    if (legs.n == 1)
        return legs.first_rises ? SHAPE_UP : SHAPE_DOWN;
    if (legs.n == 2)
        return legs.first_rises ? SHAPE_CHEVRON : SHAPE_REVERSE_CHEVRON;
    return legs.n ? SHAPE_COMPLEX : SHAPE_FLAT;
}

/* Replaces each pitch by the mean of those within `reach` points, with the ends repeated. */
static void average(const float *pitches_hz, size_t n, size_t reach, float *means_hz)
{
    for (size_t i = 0; i < n; i++) {
        float sum = 0;
        for (size_t near = i; near <= i + 2 * reach; near++)
            sum += pitches_hz[size_min(size_less(near, reach), n - 1)];
        means_hz[i] = sum / (float)(2 * reach + 1);
    }
}

/* A real trill often rides on a rise, and only the tops of its cycles may be heard. So its swings
 * are counted about the contour's trend, and silences are bridged. A jump is cut down to a small
 * step, which swings only once. */
static bool is_trill(const struct shape_rules *rules, const struct contour *contour, double hop_ms)
{
    float *pitches_hz = NEW_ARRAY(float, 3 * contour->n_points);
    float max_step_hz = (float)(max_trill_slope_hz_per_ms * hop_ms);
    size_t n = 0;
    for (size_t i = 0, last = 0; i < contour->n_points; i++) {
        if (!contour->points[i].voiced)
            continue;
        float step_hz = n ? contour->points[i].pitch_hz - contour->points[last].pitch_hz : 0;
        size_t n_steps = n ? i - last : 1;
        for (size_t step = 0; step < n_steps; step++, n++)
            pitches_hz[n] = pitches_hz[size_less(n, 1)] +
                            (float)clamp(step_hz, -max_step_hz, max_step_hz) / (float)n_steps;
        last = i;
    }
    float *smooth_hz = pitches_hz + n;
    float *trend_hz = smooth_hz + n;
    average(pitches_hz, n, (size_t)lround(trill_smoothing_ms / 2 / hop_ms), smooth_hz);
    average(smooth_hz, n, (size_t)lround(rules->trill_period_ms / 4 / hop_ms), trend_hz);
    struct note_point *swings = NEW_ARRAY(struct note_point, n);
    for (size_t i = 0; i < n; i++)
        swings[i] = (struct note_point){i, smooth_hz[i] - trend_hz[i]};
    struct legs legs = legs_find(swings, n, trill_change_share * rules->change_hz,
                                 rules->trill_period_ms / 2 / hop_ms);
    free(swings);
    free(pitches_hz);
    return legs.most_quick >= MIN_TRILL_LEGS;
}

static enum call_shape rat_shape(struct legs legs, const char *jumps)
{
    return jumps[0] != 's' ? SHAPE_STEP : legs.n ? SHAPE_MODULATED : SHAPE_FLAT;
}

enum call_shape call_shape_of(const struct detector_config *config, const struct contour *contour,
                              double hop_ms, const struct measures *measures)
{
    const struct shape_rules *rules = &config->shapes;
    if (config->is_rat && measures->values[MEASURE_MEDIAN_HZ] < rules->rat_low_hz)
        return SHAPE_22_KHZ;
    if (config->is_rat && is_trill(rules, contour, hop_ms))
        return SHAPE_TRILL;
    if (!config->is_rat && measures->values[MEASURE_DURATION_MS] < rules->short_ms)
        return SHAPE_SHORT;
    struct note_point *points = NEW_ARRAY(struct note_point, contour->n_points);
    size_t n = jumps_note_points(contour, hop_ms, rules->jump_hz, points);
    legs_smooth(points, n, MEDIAN_POINTS);
    struct legs legs = legs_find(points, n, rules->change_hz, rules->trill_period_ms / 2 / hop_ms);

    free(points);
    return (config->is_rat ? rat_shape : mouse_shape)(legs, measures->jump_class);
}

enum rat_class rat_class_of(const struct measures *measures)
{
    if (measures->shape != SHAPE_22_KHZ)
        return RAT_50_KHZ;
    return measures->values[MEASURE_DURATION_MS] < min_long_22_khz_ms ? RAT_22_KHZ_SHORT
                                                                      : RAT_22_KHZ_LONG;
}
