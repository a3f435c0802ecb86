#include "tests/support/months.h"

#include "core/memory.h"
#include "core/numbers.h"
#include "core/sim/shapes.h"

#include <stdlib.h>

enum {
    N_CONTOUR_POINTS = 12,
    FLAT_SHAPE = 0,
    DOWN_SHAPE = 3,
};
static const double call_every_s = 0.13;

struct cage {
    const struct weeks *weeks;
    struct random random;
    struct described_calls calls;
};

static bool is_heard(const struct weeks *weeks, double time_s)
{
    double day = (time_s - FIRST_DUSK_S) / DAY_S;
    return day < weeks->n_days && !(day >= weeks->deaf_from_day && day < weeks->deaf_to_day) &&
           (weeks->listened_s_per_hour == 0 ||
            fmod(time_s, fmax(1, weeks->hours_between) * HOUR_S) < weeks->listened_s_per_hour);
}

static void add_call(struct cage *cage, double time_s, const struct rendition *rendition,
                     bool is_pup)
{
    if (!is_heard(cage->weeks, time_s))
        return;
    float pitches_hz[N_CONTOUR_POINTS];
    double step_ms = rendition->duration_ms / (N_CONTOUR_POINTS - 1);
    double length = 0;
    for (int i = 0; i < N_CONTOUR_POINTS; i++) {
        pitches_hz[i] = (float)rendition_pitch_hz(rendition, i / (N_CONTOUR_POINTS - 1.0));
        length += i ? hypot(step_ms, (pitches_hz[i] - pitches_hz[i - 1]) / 1e3) : 0;
    }
    struct call_measures measures = {rendition->duration_ms, .start_hz = pitches_hz[0],
                                     .end_hz = pitches_hz[N_CONTOUR_POINTS - 1],
                                     .mean_frequency_hz = NAN};
    measures.sinuosity =
        length / hypot(rendition->duration_ms, (measures.end_hz - measures.start_hz) / 1e3);
    measures.median_hz = vector_quantile(pitches_hz, N_CONTOUR_POINTS, 0.5);
    measures.min_hz = pitches_hz[0];
    measures.max_hz = pitches_hz[N_CONTOUR_POINTS - 1];
    struct described_call call = describe_call(is_pup, time_s, &measures);
    described_calls_add(&cage->calls, &call);
}

/* The calls of a bout share a pitch and mostly a shape, and some shapes are rare. One call in a
 * hundred is a noise that could be anything. */
static void add_adults_bout(struct cage *cage, const struct bout *bout, double level)
{
    struct random *random = &cage->random;
    size_t favourite = (size_t)fmin(N_SHAPES - 1, random_exponential(random, 3));
    double shift_hz = 3000 * random_normal(random) + 1500 * level;
    for (size_t i = 0; i < bout->n_calls; i++) {
        size_t other = (size_t)fmin(N_SHAPES - 1, random_exponential(random, 3));
        struct rendition rendition =
            shape_vary(random_index(random, 3) ? favourite : other, 1, random);
        rendition.pitch_hz += shift_hz;
        if (!random_index(random, 100)) {
            rendition.pitch_hz = random_between(random, 40000, 110000);
            rendition.duration_ms = exp(random_between(random, log(5), log(200)));
        }
        add_call(cage, bout->time_s + (double)i * call_every_s, &rendition, false);
    }
}

static void add_pups(struct cage *cage, double from_s, double to_s)
{
    const struct weeks *weeks = cage->weeks;
    struct habit_simulator pups = {
        {24 * weeks->pup_calls_per_hour, 0.5, 0, 0.5, 8, 0.7}, {weeks->seed + 2}, .time_s = from_s};
    for (struct bout bout; habit_simulator_next(&pups, to_s, 1, &bout);)
        for (size_t i = 0; i < bout.n_calls; i++) {
            struct rendition rendition = shape_vary(
                random_index(&cage->random, 2) ? FLAT_SHAPE : DOWN_SHAPE, 1, &cage->random);
            rendition.pitch_hz = weeks->pup_pitch_hz + 3000 * random_normal(&cage->random);
            rendition.duration_ms *= 2;
            rendition.depth /= 2;
            add_call(cage, bout.time_s + 2 * (double)i * call_every_s, &rendition, true);
        }
}

static void make_calls(struct cage *cage)
{
    const struct weeks *weeks = cage->weeks;
    double end_s = FIRST_DUSK_S + weeks->n_days * DAY_S;
    double change_s = weeks->change_day > 0 ? FIRST_DUSK_S + weeks->change_day * DAY_S : end_s;
    double back_s = weeks->change_days > 0 ? change_s + weeks->change_days * DAY_S : end_s;
    struct habit_simulator adult = {weeks->habits, {weeks->seed + 1}, FIRST_DUSK_S, FIRST_DUSK_S};
    const double parts[][2] = {{change_s, 1}, {back_s, weeks->factor}, {end_s, 1}};
    for (size_t i = 0; i < COUNT_OF(parts); i++)
        for (struct bout bout; habit_simulator_next(&adult, parts[i][0], parts[i][1], &bout);)
            add_adults_bout(cage, &bout, adult.day_level);
    add_pups(cage, change_s, back_s);
}

static int by_time(const void *a, const void *b)
{
    return compare_numbers(((const struct described_call *)a)->time_s,
                           ((const struct described_call *)b)->time_s);
}

static void read_calls(void *user, double from_s, double to_s, size_t stride,
                       struct described_calls *calls)
{
    const struct described_calls *all = user;
    size_t first = 0;
    for (size_t end = all->n; first < end;) {
        size_t middle = (first + end) / 2;
        if (all->items[middle].time_s < from_s)
            first = middle + 1;
        else
            end = middle;
    }
    for (size_t i = first; i < all->n && all->items[i].time_s < to_s; i += stride)
        described_calls_add(calls, &all->items[i]);
}

static void read_call(void *user, uint64_t id, struct described_calls *calls)
{
    described_calls_add(calls, &((const struct described_calls *)user)->items[id]);
}

struct outcome_of_weeks simulate_weeks(const struct weeks *weeks, double pass_s)
{
    struct cage cage = {weeks, {weeks->seed}};
    make_calls(&cage);
    if (cage.calls.n)
        qsort(cage.calls.items, cage.calls.n, sizeof *cage.calls.items, by_time);

    size_t n_quarters = (size_t)ceil(weeks->n_days * DAY_S / QUARTER_S);
    struct quarters quarters = {FIRST_DUSK_S, NEW_ARRAY(struct tally, n_quarters), n_quarters};
    for (size_t minute = 0; minute < 15 * n_quarters; minute++)
        quarters.items[minute / 15].listened_s +=
            60 * is_heard(weeks, FIRST_DUSK_S + 60.0 * (double)minute);
    struct outcome_of_weeks outcome = {.fiftieth_pup_call_s = NAN};
    for (size_t i = 0, n_pup_calls = 0; i < cage.calls.n; i++) {
        struct described_call *call = &cage.calls.items[i];
        quarters.items[(size_t)((call->time_s - FIRST_DUSK_S) / QUARTER_S)].n_calls++;
        /* Until now the id has only said whether a pup made the call. */
        if (call->id && ++n_pup_calls == 50)
            outcome.fiftieth_pup_call_s = call->time_s;
        call->id = i;
    }

    double arrival_s = FIRST_DUSK_S + weeks->arrival_day * DAY_S;
    struct cage_history history = {quarters,   &arrival_s, weeks->arrival_day > 0,
                                   read_calls, read_call,  .user = &cage.calls};
    double end_s = FIRST_DUSK_S + weeks->n_days * DAY_S;
    for (double from_s = FIRST_DUSK_S; from_s < end_s;) {
        double to_s = pass_s > 0 ? fmin(end_s, from_s + pass_s) : end_s;
        notices_judge(&history, from_s, to_s, &outcome.notices);
        from_s = to_s;
    }
    free(quarters.items);
    free(cage.calls.items);
    return outcome;
}

const struct notice *first_notice(const struct notices *notices, enum notice_kind kind, double day)
{
    for (size_t i = 0; i < notices->n; i++)
        if (notices->items[i].kind == kind &&
            notices->items[i].time_s >= FIRST_DUSK_S + day * DAY_S)
            return &notices->items[i];
    return NULL;
}
