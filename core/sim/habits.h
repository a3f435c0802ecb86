/* When a simulated animal calls over weeks: in bouts, mostly at night, and more on some days and in
 * some hours than in others. */
#pragma once
#include "core/random.h"

#include <stdbool.h>

/* Each spread is the standard deviation of a log. */
struct habits {
    double calls_per_day;
    double night_share; /* This share of the calls falls in the 12 dark hours. */
    double day_spread;  /* It is of a level that wanders, and forgets in about a day. */
    double hour_spread; /* It is of a level that forgets in about two hours. */
    double bout_calls, bout_spread;
};

struct bout {
    double time_s;
    size_t n_calls;
};

/* It starts with the habits, a seed and a time, and zeros for the rest. */
struct habit_simulator {
    struct habits habits;
    struct random random;
    double dusk_s; /* It is any time at which the lights go off. */
    double time_s;
    double day_level, hour_level;
};

/* Writes the next bout that begins before `to_s`, or else goes on to that time and returns false.
 * Meanwhile bouts are `factor` times as frequent as the habits say. */
bool habit_simulator_next(struct habit_simulator *self, double to_s, double factor,
                          struct bout *bout);
