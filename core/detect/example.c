#include "core/detect/example.h"

/* A brief call or gap is as much an event as a long one, so each of its ticks weighs more. */
static const double brief_call_ticks = 40;
static const double brief_gap_ticks = 20;
static const double max_weight = 4;
/* Calls that touch are parted by a gap of this length, unless they overlap by far more. */
static const double min_gap_ticks = 3;
static const double max_parted_overlap_ticks = 10;

static size_t tick_at(double ticks)
{
    return (size_t)clamp(round(ticks), 0, EXAMPLE_TICKS);
}

static void label(struct example *example, double from, double to, bool is_in_call)
{
    double brief_ticks = is_in_call ? brief_call_ticks : brief_gap_ticks;
    for (size_t tick = tick_at(from); tick < tick_at(to); tick++) {
        example->is_in_call[tick] = is_in_call;
        example->weights[tick] = (float)clamp(brief_ticks / (to - from), 1, max_weight);
    }
}

static double ticks_of(struct tick_times times, double time_s)
{
    return (time_s - times.origin_s) / times.tick_s;
}

void example_label(struct example *example, struct tick_times times, const struct intervals *calls,
                   struct interval known)
{
    label(example, 0, EXAMPLE_TICKS, false);
    double last_end = -INFINITY;
    for (const struct interval *call = calls->items; call < calls->items + calls->n; call++) {
        double first = ticks_of(times, call->onset_s);
        double end = ticks_of(times, call->offset_s);
        label(example, first, end, true);
        double gap = first - last_end;
        double widening = fmax(0, min_gap_ticks - gap) / 2;
        if (gap > -max_parted_overlap_ticks && gap < brief_gap_ticks)
            label(example, last_end - widening, first + widening, false);
        last_end = fmax(last_end, end);
    }
    for (size_t tick = 0; tick < EXAMPLE_TICKS; tick++)
        if (tick < tick_at(ticks_of(times, known.onset_s)) ||
            tick >= tick_at(ticks_of(times, known.offset_s)))
            example->weights[tick] = 0;
}
