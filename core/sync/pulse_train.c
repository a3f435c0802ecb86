#include "core/sync/pulse_train.h"

#include "core/memory.h"
#include "core/numbers.h"

#include <stdlib.h>

enum {
    MAX_STEPS_IN_INTERVAL = 50,
    NEIGHBOURS_EACH_SIDE = 8,
    MIN_REGULAR_NEIGHBOURS = 6,
};
static const double finest_tolerance_s = 50e-6;
static const double max_regular_error_s = 1e-4;
static const double max_step_error_share = 0.02;

double pulse_tolerance_s(size_t level)
{
    return finest_tolerance_s * (double)(1U << level);
}

static int by_value(const void *left, const void *right)
{
    return compare_numbers(*(const double *)left, *(const double *)right);
}

void sort_doubles(double *values, size_t n)
{
    qsort(values, n, sizeof *values, by_value);
}

static double quantile_of_sorted(const double *values, size_t n, double share)
{
    double place = share * (double)(n - 1);
    size_t below = (size_t)place;
    return values[below] +
           (place - (double)below) * (values[size_min(below + 1, n - 1)] - values[below]);
}

double quantile_of_doubles(double *values, size_t n, double share)
{
    sort_doubles(values, n);
    return quantile_of_sorted(values, n, share);
}

/* Of all ways to choose two of the sorted intervals, the share in which they agree. */
static double agreeing_share(const double *intervals_s, size_t n, double tolerance_s)
{
    double n_agreeing = 0;
    for (size_t i = 0, first = 0; i < n; i++) {
        while (intervals_s[i] - intervals_s[first] > tolerance_s)
            first++;
        n_agreeing += (double)(i - first);
    }
    return n < 2 ? 1 : 2 * n_agreeing / ((double)n * (double)(n - 1));
}

/* The largest step of which all the sorted intervals are whole multiples, or 0. A generator that
 * draws whole seconds repeats itself often, though a short table may show no repeat. */
static double common_step_s(const double *intervals_s, size_t n)
{
    for (int n_steps = 1; n_steps <= MAX_STEPS_IN_INTERVAL; n_steps++) {
        double step_s = intervals_s[0] / n_steps;
        size_t i = 1;
        while (i < n && fabs(remainder(intervals_s[i], step_s)) <= max_step_error_share * step_s)
            i++;
        if (i == n)
            return step_s;
    }
    return 0;
}

struct lag_count pulse_train_count_lag(struct pulse_train train, size_t first, size_t last,
                                       double tolerance_s)
{
    const double *times_s = train.times_s;
    double lag_s = times_s[last] - times_s[first];
    struct lag_count count = {0};
    size_t other = size_less(first, NEIGHBOURS_EACH_SIDE);
    size_t end = size_min(first + NEIGHBOURS_EACH_SIDE + 1, train.n - 1);
    for (size_t later = other + 1; other < end; other++) {
        later = size_max(later, other + 1);
        size_t limit = size_min(other + 2 * (last - first + NEIGHBOURS_EACH_SIDE), train.n - 1);
        while (later < limit && times_s[later] - times_s[other] < lag_s - tolerance_s)
            later++;
        count.n_tried += other != first;
        count.n_agreeing +=
            other != first && fabs(times_s[later] - times_s[other] - lag_s) <= tolerance_s;
    }
    return count;
}

/* Writes the intervals in rising order, and returns how many. */
static size_t sorted_intervals(struct pulse_train train, bool only_irregular, double *intervals_s)
{
    size_t n = 0;
    for (size_t i = 1; i < train.n; i++)
        if (train.times_s[i] != train.times_s[i - 1] &&
            (!only_irregular ||
             pulse_train_count_lag(train, i - 1, i, max_regular_error_s).n_agreeing <
                 MIN_REGULAR_NEIGHBOURS))
            intervals_s[n++] = fabs(train.times_s[i] - train.times_s[i - 1]);
    sort_doubles(intervals_s, n);
    return n;
}

struct interval_summary pulse_train_summary(struct pulse_train train)
{
    double *intervals_s = NEW_ARRAY(double, train.n);
    size_t n = sorted_intervals(train, false, intervals_s);
    struct interval_summary summary = {.usual_s = quantile_of_sorted(intervals_s, n, 0.25),
                                       .long_s = quantile_of_sorted(intervals_s, n, 0.95)};
    for (size_t i = 0; i < n; i++)
        summary.mean_s += intervals_s[i] / (double)n;

    n = sorted_intervals(train, true, intervals_s);
    double spread_s =
        n ? quantile_of_sorted(intervals_s, n, 0.75) - quantile_of_sorted(intervals_s, n, 0.25) : 0;
    double step_s = common_step_s(intervals_s, n);
    for (size_t level = 0; level < N_TOLERANCES; level++) {
        /* A short train has too few intervals to count their agreements. The estimate is therefore
         * never less than that of an even distribution with the same interquartile range. */
        double reach_s = fmax(pulse_tolerance_s(level), step_s / 2);
        summary.chance[level] = fmax(reach_s / fmax(spread_s, reach_s),
                                     agreeing_share(intervals_s, n, pulse_tolerance_s(level)));
    }
    free(intervals_s);
    return summary;
}

size_t pulse_train_first_from(struct pulse_train train, double time_s)
{
    size_t low = 0;
    for (size_t high = train.n; low < high;) {
        size_t middle = (low + high) / 2;
        if (train.times_s[middle] < time_s)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}
