/* Compares a cage's latest calls with what its own past predicts for the same times of day and the
 * same time listened. docs/reference/methods.md describes the method. */
#pragma once
#include <stdbool.h>
#include <stddef.h>

enum {
    HISTORY_DAYS = 14,
    HISTORY_HOURS = 24 * HISTORY_DAYS,
    MIN_PAST_DAYS = 3, /* A time of day has a usual rate once it was listened to on so many days. */
};

struct tally {
    double n_calls, listened_s;
};

/* The index is the number of hours before the present, so hours 24 apart share a time of day. */
struct hourly_history {
    struct tally heard[HISTORY_HOURS];
    /* This is the part of each hour that may serve as a standard. It lacks known changes. */
    struct tally ordinary[HISTORY_HOURS];
};

/* The figures count only the times of day that have a usual rate. If none has, listened_s is 0. */
struct rate_comparison {
    size_t n_hours;
    double n_calls, n_usual, listened_s;
    int past_days; /* A time of day that was listened to at all was so on this many days, on
                      average. */
};

/* Returns how many hours of the day have a usual rate. */
size_t usual_rate_hours_per_day(const struct hourly_history *history);

/* Compares the latest `n_hours` with the hours before them. */
struct rate_comparison usual_rate_compare(const struct hourly_history *history, size_t n_hours);

/* Returns whether the rate has fallen or risen far beyond the cage's own variation within the
 * latest `max_hours`. If so, it writes the comparison of the stretch that shows this best. */
bool usual_rate_find_change(const struct hourly_history *history, size_t max_hours,
                            struct rate_comparison *change);
