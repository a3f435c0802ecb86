#include "core/stats/novelty.h"

#include "core/memory.h"
#include "core/numbers.h"

enum {
    MAX_CENTRES = 200,
};

/* These differences each make a distance of 1. The first three are logs of ratios. */
static const double pitch_unit = 0.08, duration_unit = 0.4, sinuosity_unit = 0.4;
static const double song_pitch_unit = 0.15, entropy_unit = 1, fm_unit_deg = 10, goodness_unit = 0.2;

/* A group reaches from its centre up to the second nearest call of the past. Less than min_radius
 * is no visible difference, and max_radius keeps scattered noises from making a group. */
static const float min_radius = 1, max_radius = 3;
/* The calls of a bout are alike, so one odd bout would soon make a group. A bout therefore counts
 * for at most this many calls, times the square of the radius. */
static const float bout_calls = 7;
static const double bout_gap_s = 2;
/* A group's share of the recent calls must be this many times that of two calls of the past. A
 * surge of the usual calls leaves every share as it was. */
static const double min_enrichment = 10;
/* After a past of hardly any calls, a group is new if it has this share of the recent ones. */
static const double ample_share = 0.5;

static float in_units(double value, double unit)
{
    return isfinite(value) ? (float)(value / unit) : 0;
}

struct described_call describe_call(uint64_t id, double time_s,
                                    const struct call_measures *measures)
{
    bool is_song = !isnan(measures->mean_frequency_hz);
    double pitch_hz = is_song ? measures->mean_frequency_hz : measures->median_hz;
    struct described_call call = {
        id, time_s, (float)measures->duration_ms, (float)pitch_hz,
        .features = {in_units(log(measures->duration_ms), duration_unit),
                     in_units(log(pitch_hz), is_song ? song_pitch_unit : pitch_unit)}};
    float *shape = call.features + 2;
    /* The loudest frequency of a syllable hops between its harmonics, and so tells little. */
    if (is_song) {
        shape[0] = in_units(measures->wiener_entropy, entropy_unit);
        shape[1] = in_units(measures->fm_deg, fm_unit_deg);
        shape[2] = in_units(measures->goodness_of_pitch, goodness_unit);
        return call;
    }
    /* These four move together, so each has half the weight of the pitch. */
    const double ends_hz[] = {measures->start_hz, measures->end_hz, measures->min_hz,
                              measures->max_hz};
    for (size_t i = 0; i < COUNT_OF(ends_hz); i++)
        shape[i] = in_units(log(ends_hz[i] / pitch_hz), 2 * pitch_unit);
    shape[COUNT_OF(ends_hz)] = in_units(log(measures->sinuosity), sinuosity_unit);
    return call;
}

void described_calls_add(struct described_calls *calls, const struct described_call *call)
{
    RESERVE(calls->items, calls->capacity, calls->n + 1);
    calls->items[calls->n++] = *call;
}

static float squared_distance(const struct described_call *a, const struct described_call *b)
{
    quad low = *(const quad *)a->features - *(const quad *)b->features;
    quad high = *(const quad *)(a->features + 4) - *(const quad *)(b->features + 4);
    quad sums = low * low + high * high;
    return (sums[0] + sums[1]) + (sums[2] + sums[3]);
}

static size_t count_within(const struct described_calls *calls, const struct described_call *centre,
                           float squared_radius)
{
    size_t count = 0;
    for (size_t i = 0; i < calls->n; i++)
        count += squared_distance(&calls->items[i], centre) < squared_radius;
    return count;
}

static size_t count_evidence(const struct described_calls *calls,
                             const struct described_call *centre, float squared_radius)
{
    size_t max_in_bout = (size_t)(bout_calls * squared_radius);
    size_t count = 0;
    size_t n_in_bout = 0;
    for (size_t i = 0; i < calls->n; i++) {
        if (i && calls->items[i].time_s - calls->items[i - 1].time_s > bout_gap_s)
            n_in_bout = 0;
        if (squared_distance(&calls->items[i], centre) < squared_radius)
            count += ++n_in_bout <= max_in_bout;
    }
    return count;
}

/* Returns the square of the radius of a group around this centre, or 0 if it is too small. */
static float squared_radius_of(const struct novelty_search *search,
                               const struct described_call *centre)
{
    float second = max_radius * max_radius;
    for (size_t i = 0; i < search->told->n; i++)
        second = smaller(second, squared_distance(&search->told->items[i], centre));
    float nearest = second;
    for (size_t i = 0; i < search->past->n && second >= min_radius * min_radius; i++) {
        float distance = squared_distance(&search->past->items[i], centre);
        second = smaller(second, larger(nearest, distance));
        nearest = smaller(nearest, distance);
    }
    return second >= min_radius * min_radius ? second : 0;
}

struct described_calls novelty_find(const struct novelty_search *search, size_t *n_past_alike)
{
    const struct described_calls *recent = search->recent;
    double needed_share = fmin(ample_share, min_enrichment * 2 / (double)(search->past->n + 1));
    size_t n_largest = size_max(MIN_NEW_CALLS, (size_t)ceil(needed_share * (double)recent->n)) - 1;

    const struct described_call *best = NULL;
    float best_squared_radius = 0;
    size_t stride = 1 + (recent->n - search->first_unseen) / MAX_CENTRES;
    for (size_t i = search->first_unseen; i < recent->n; i += stride) {
        const struct described_call *centre = &recent->items[i];
        float squared_radius = squared_radius_of(search, centre);
        size_t count = squared_radius > 0 ? count_evidence(recent, centre, squared_radius) : 0;
        if (count > n_largest) {
            n_largest = count;
            best = centre;
            best_squared_radius = squared_radius;
        }
    }
    struct described_calls group = {0};
    for (size_t i = 0; best && i < recent->n; i++)
        if (squared_distance(&recent->items[i], best) < best_squared_radius)
            described_calls_add(&group, &recent->items[i]);
    *n_past_alike = best ? count_within(search->past, best, best_squared_radius) : 0;
    return group;
}
