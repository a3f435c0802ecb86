#include "core/signal/call_shape.h"

#include "core/memory.h"
#include "core/numbers.h"
#include "core/signal/jumps.h"

#include <stdlib.h>

const char *const call_shape_names[N_CALL_SHAPES + 1] = {
    "",        "short",     "flat",      "up",        "down",        "chevron", "reverse_chevron",
    "complex", "step_up",   "step_down", "two_steps", "multi_steps", "22_khz",  "step",
    "trill",   "modulated", NULL};

enum {
    MEDIAN_POINTS = 5,
    MIN_TRILL_LEGS = 4, /* two whole cycles */
};

/* A leg is a rise or a fall of more than change_hz, from one turn of the pitch to the next. */
struct legs {
    size_t n;
    bool first_rises;
    size_t most_quick; /* in a row, that could be a trill's */

    int direction;
    size_t n_quick;
    size_t turn; /* the column of the last */
};

static void end_leg(struct legs *legs, size_t end, double max_quick_points)
{
    legs->n_quick = (double)(end - legs->turn) <= max_quick_points ? legs->n_quick + 1 : 0;
    legs->most_quick = size_max(legs->most_quick, legs->n_quick);
}

static struct legs find_legs(const struct note_point *points, size_t n,
                             const struct shape_rules *rules, double hop_ms)
{
    struct legs legs = {0};
    size_t low = 0;
    size_t high = 0;
    double max_quick_points = rules->trill_period_ms / 2 / hop_ms;
    for (size_t i = 0; i < n; i++) {
        low = points[i].pitch_hz < points[low].pitch_hz ? i : low;
        high = points[i].pitch_hz > points[high].pitch_hz ? i : high;
        bool rises =
            legs.direction <= 0 && points[i].pitch_hz - points[low].pitch_hz > rules->change_hz;
        bool falls =
            legs.direction >= 0 && points[high].pitch_hz - points[i].pitch_hz > rules->change_hz;
        if (!rises && !falls)
            continue;
        size_t turn = points[rises ? low : high].column;
        if (legs.n++)
            end_leg(&legs, turn, max_quick_points);
        else
            legs.first_rises = rises;
        legs.direction = rises ? 1 : -1;
        legs.turn = turn;
        low = high = i;
    }
    if (legs.n)
        end_leg(&legs, points[legs.direction > 0 ? high : low].column, max_quick_points);
    return legs;
}

/* A running median, so that a stray point or two makes no turn. */
static struct note_point *smooth(const struct note_point *points, size_t n)
{
    struct note_point *smoothed = memory_copy(points, n, sizeof *points);
    size_t width = size_min(MEDIAN_POINTS, n);
    for (size_t i = 0; i < n; i++) {
        float near[MEDIAN_POINTS];
        size_t first = size_min(size_less(i, MEDIAN_POINTS / 2), n - width);
        for (size_t k = 0; k < width; k++)
            near[k] = points[first + k].pitch_hz;
        smoothed[i].pitch_hz = vector_quantile(near, width, 0.5);
    }
    return smoothed;
}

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
    struct note_point *smoothed = smooth(points, n);
    struct legs legs = find_legs(smoothed, n, rules, hop_ms);
    free(smoothed);
    free(points);
    return (config->is_rat ? rat_shape : mouse_shape)(legs, measures->jump_class);
}
