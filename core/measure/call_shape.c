#include "core/measure/call_shape.h"

#include "core/measure/legs.h"
#include "core/memory.h"

#include <stdlib.h>

const char *const call_shape_names[N_CALL_SHAPES + 1] = {
    "",        "short",     "flat",      "up",        "down",        "chevron", "reverse_chevron",
    "complex", "step_up",   "step_down", "two_steps", "multi_steps", "22_khz",  "step",
    "trill",   "modulated", NULL};

enum {
    MEDIAN_POINTS = 5,

    MIN_TRILL_LEGS = 4, /* two whole cycles */
};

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

static enum call_shape rat_shape(struct legs legs, const char *jumps)
{
    if (legs.most_quick >= MIN_TRILL_LEGS)
        return SHAPE_TRILL;
    return jumps[0] != 's' ? SHAPE_STEP : legs.n ? SHAPE_MODULATED : SHAPE_FLAT;
}

enum call_shape call_shape_of(const struct detector_config *config, const struct contour *contour,
                              double hop_ms, const struct measures *measures)
{
    const struct shape_rules *rules = &config->shapes;
    if (config->is_rat && measures->values[MEASURE_MEDIAN_HZ] < rules->rat_low_hz)
        return SHAPE_22_KHZ;
    if (!config->is_rat && measures->values[MEASURE_DURATION_MS] < rules->short_ms)
        return SHAPE_SHORT;
    struct note_point *points = NEW_ARRAY(struct note_point, contour->n_points);
    size_t n = jumps_note_points(contour, hop_ms, rules->jump_hz, points);
    legs_smooth(points, n, MEDIAN_POINTS);
    struct legs legs = legs_find(points, n, rules->change_hz, rules->trill_period_ms / 2 / hop_ms);

    free(points);
    return (config->is_rat ? rat_shape : mouse_shape)(legs, measures->jump_class);
}
