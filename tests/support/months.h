/* Simulated weeks of a mouse cage, as calls and time listened without audio, and their notices. */
#pragma once
#include "core/sim/habits.h"
#include "core/stats/notices.h"

/* The simulation begins at this time, at which the lights go off. */
#define FIRST_DUSK_S (20000.0 * DAY_S)

struct weeks {
    uint64_t seed;
    struct habits habits;
    double n_days;
    double listened_s_per_hour; /* It listens from the start of each hour; 0 means all the time. */
    double hours_between;       /* With more than 1, it does so only in every such hour. */
    double deaf_from_day, deaf_to_day;
    double arrival_day; /* Another animal moves in then, unless it is 0. */

    /* From this day on, bouts are `factor` times as frequent, and pups call. */
    double change_day, change_days;
    double factor;
    double pup_calls_per_hour, pup_pitch_hz;
};

struct outcome_of_weeks {
    struct notices notices;
    double fiftieth_pup_call_s; /* It counts only calls that were heard. */
};

/* It is judged in one pass, or else in passes of `pass_s` as a live cage is. */
struct outcome_of_weeks simulate_weeks(const struct weeks *weeks, double pass_s);

/* Returns the first notice of that kind from this day on, or NULL. */
const struct notice *first_notice(const struct notices *notices, enum notice_kind kind, double day);
