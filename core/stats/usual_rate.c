#include "core/stats/usual_rate.h"

#include "core/memory.h"
#include "core/numbers.h"

/* The longest of these serve cages that seldom call, or are seldom listened to. */
static const size_t window_hours[] = {3, 4, 6, 8, 10, 12, 14, 16, 18, 20, 22, 24, 36, 48, 72, 96};
/* A smaller change is not told, however regular the cage is. */
static const double min_factor = 5;
/* A change must lie this many standard deviations out, and further if the past is short. */
static const double min_deviations = 2.9, short_past_days = 2;
/* Before a log is taken, this share of a typical window's calls is added, and these few calls. That
 * keeps one bout in a quiet part of the day from counting as a large factor. */
static const double added_share = 0.05, added_calls = 6;
/* No animal is taken to be steadier than this, in log units. */
static const double min_spread = 0.2;

/* The sums of the past for each time of day. */
struct daily_rhythm {
    struct tally sums[24];
    int n_days[24];
    int past_days;
};

/* The calls that were heard in some hours, and those that the rhythm predicts for them. */
struct outcome {
    double n_calls, n_usual;
};

static struct daily_rhythm rhythm_before(const struct hourly_history *history, size_t n_hours)
{
    struct daily_rhythm rhythm = {0};
    for (size_t hour = n_hours; hour < HISTORY_HOURS; hour++) {
        const struct tally *tally = &history->ordinary[hour];
        if (tally->listened_s <= 0)
            continue;
        rhythm.sums[hour % 24].n_calls += tally->n_calls;
        rhythm.sums[hour % 24].listened_s += tally->listened_s;
        rhythm.n_days[hour % 24]++;
    }
    int n_times = 0;
    int sum = 0;
    for (size_t time = 0; time < 24; time++) {
        n_times += rhythm.n_days[time] > 0;
        sum += rhythm.n_days[time];
    }
    rhythm.past_days = n_times ? (int)lround((double)sum / n_times) : 0;
    return rhythm;
}

static bool has_usual(const struct daily_rhythm *rhythm, const struct tally *tally, size_t hour)
{
    return tally->listened_s > 0 && rhythm->n_days[hour % 24] >= MIN_PAST_DAYS;
}

/* An hour of the past is predicted from the other days alone, or it would seem too predictable. */
static struct outcome outcome_of(const struct daily_rhythm *rhythm, const struct tally *tally,
                                 size_t hour, bool is_in_rhythm)
{
    if (!has_usual(rhythm, tally, hour))
        return (struct outcome){0};
    struct tally others = rhythm->sums[hour % 24];
    if (is_in_rhythm)
        others =
            (struct tally){others.n_calls - tally->n_calls, others.listened_s - tally->listened_s};
    return (struct outcome){tally->n_calls, others.n_calls * tally->listened_s / others.listened_s};
}

static struct rate_comparison compare(const struct hourly_history *history,
                                      const struct daily_rhythm *rhythm, size_t n_hours)
{
    struct rate_comparison sum = {.n_hours = n_hours, .past_days = rhythm->past_days};
    for (size_t hour = 0; hour < n_hours; hour++) {
        const struct tally *tally = &history->heard[hour];
        struct outcome outcome = outcome_of(rhythm, tally, hour, false);
        sum.n_calls += outcome.n_calls;
        sum.n_usual += outcome.n_usual;
        sum.listened_s += has_usual(rhythm, tally, hour) ? tally->listened_s : 0;
    }
    return sum;
}

size_t usual_rate_hours_per_day(const struct hourly_history *history)
{
    struct daily_rhythm rhythm = rhythm_before(history, 0);
    size_t n_hours = 0;
    for (size_t time = 0; time < 24; time++)
        n_hours += rhythm.n_days[time] >= MIN_PAST_DAYS;
    return n_hours;
}

struct rate_comparison usual_rate_compare(const struct hourly_history *history, size_t n_hours)
{
    struct daily_rhythm rhythm = rhythm_before(history, n_hours);
    return compare(history, &rhythm, n_hours);
}

static bool is_large_change(struct outcome outcome)
{
    return outcome.n_calls > min_factor * outcome.n_usual ||
           outcome.n_usual > min_factor * outcome.n_calls;
}

/* Leaves out the hour that adds most to the change. One long bout, or lights that come on an hour
 * late, then cannot make a notice. */
static struct outcome without_strongest_hour(const struct hourly_history *history,
                                             const struct daily_rhythm *rhythm,
                                             const struct rate_comparison *window)
{
    double sign = window->n_calls > window->n_usual ? 1 : -1;
    struct outcome strongest = {0};
    for (size_t hour = 0; hour < window->n_hours; hour++) {
        struct outcome own = outcome_of(rhythm, &history->heard[hour], hour, false);
        if (sign * (own.n_calls - own.n_usual) > sign * (strongest.n_calls - strongest.n_usual))
            strongest = own;
    }
    return (struct outcome){window->n_calls - strongest.n_calls,
                            window->n_usual - strongest.n_usual};
}

/* Writes the outcome of every window of this length in the past, and returns their number. */
static size_t past_outcomes(const struct hourly_history *history, const struct daily_rhythm *rhythm,
                            size_t n_hours, struct outcome *windows)
{
    struct outcome hours[HISTORY_HOURS];
    struct outcome sum = {0};
    size_t n = 0;
    for (size_t i = 0, hour = n_hours; hour < HISTORY_HOURS; i++, hour++) {
        hours[i] = outcome_of(rhythm, &history->ordinary[hour], hour, true);
        struct outcome left = i < n_hours ? (struct outcome){0} : hours[i - n_hours];
        sum.n_calls += hours[i].n_calls - left.n_calls;
        sum.n_usual += hours[i].n_usual - left.n_usual;
        if (i + 1 >= n_hours)
            windows[n++] = sum;
    }
    return n;
}

/* The mean is weighted by the calls, so that windows of sleep or of gaps do not lower it. */
static double typical_calls(const struct outcome *windows, size_t n)
{
    double sum = 0;
    double sum_of_squares = 0;
    for (size_t i = 0; i < n; i++) {
        sum += windows[i].n_usual;
        sum_of_squares += windows[i].n_usual * windows[i].n_usual;
    }
    return sum > 1 ? fmax(1, sum_of_squares / sum) : 1;
}

static double squared_log_ratio(struct outcome outcome, double n_typical)
{
    double added = added_share * n_typical + added_calls;
    double log_ratio = log((outcome.n_calls + added) / (outcome.n_usual + added));
    return log_ratio * log_ratio;
}

/* A window with fewer calls than is typical varies more, and so it weighs less. */
static double weight_of(struct outcome outcome, double n_typical)
{
    return fmin(1, fmax(outcome.n_calls, outcome.n_usual) / n_typical);
}

/* The standard is the cage's own windows of the same length. Their spread includes bouts, rests and
 * differences between days, whatever their distribution, so none of those needs a model. */
static bool is_beyond_variation(const struct hourly_history *history,
                                const struct daily_rhythm *rhythm, size_t n_hours,
                                struct outcome outcome)
{
    struct outcome windows[HISTORY_HOURS];
    size_t n = past_outcomes(history, rhythm, n_hours, windows);
    double n_typical = typical_calls(windows, n);
    double sum = 0;
    double weights = 0;
    for (size_t i = 0; i < n; i++) {
        double weight = weight_of(windows[i], n_typical);
        sum += weight * squared_log_ratio(windows[i], n_typical);
        weights += weight;
    }
    /* A count varies at least as a Poisson count does. */
    double variance = fmax(sum / fmax(weights, 1), min_spread * min_spread + 1 / n_typical);
    double n_independent = rhythm->past_days * fmin(1, 24.0 / (double)n_hours);
    double deviations = min_deviations * (1 + short_past_days / n_independent);
    return weight_of(outcome, n_typical) * squared_log_ratio(outcome, n_typical) >
           deviations * deviations * variance;
}

/* Poisson's log-likelihood ratio is highest for the window that begins where the change did. */
static double evidence_of(const struct rate_comparison *window)
{
    double n_calls = window->n_calls + added_calls;
    double n_usual = window->n_usual + added_calls;
    return n_calls * log(n_calls / n_usual) - (n_calls - n_usual);
}

bool usual_rate_find_change(const struct hourly_history *history, size_t max_hours,
                            struct rate_comparison *change)
{
    bool has_changed = false;
    *change = (struct rate_comparison){0};
    for (size_t i = 0; i < COUNT_OF(window_hours) && window_hours[i] <= max_hours; i++) {
        struct daily_rhythm rhythm = rhythm_before(history, window_hours[i]);
        struct rate_comparison window = compare(history, &rhythm, window_hours[i]);
        struct outcome rest = without_strongest_hour(history, &rhythm, &window);
        bool is_rise = window.n_calls > window.n_usual;
        if (is_large_change(rest) && is_rise == (rest.n_calls > rest.n_usual) &&
            evidence_of(&window) > evidence_of(change) &&
            is_beyond_variation(history, &rhythm, window.n_hours, rest)) {
            *change = window;
            has_changed = true;
        }
    }
    return has_changed;
}
