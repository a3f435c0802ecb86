#include "core/sync/pace.h"

#include "core/numbers.h"

#include <string.h>

enum {
    MIN_PAUSES = 5, /* a burst can be interrupted once or twice by the scheduler */
    MIN_STEADY_WINDOWS = 9,
};
static const double window_s = 0.25;
static const double max_unsteadiness = 0.1;
static const double max_wrong_speed = 9; /* a faster source is being fed from a file */
/* For this long, until the first verdict on the rate is due, only a sudden step counts as a loss.
 * Otherwise a slow source would be taken for one that keeps losing audio. */
static const double probation_s = 4;
/* During the first settle_s of audio, a block may be late by this many times its duration. */
static const double max_slowness = 5;

struct pace pace_start(struct pace_rules rules)
{
    return (struct pace){.rules = rules, .origin_s = INFINITY, .last_seen.time_s = INFINITY};
}

static double origin_of(const struct arrival *arrival)
{
    return arrival->time_s - arrival->audio_s;
}

/* Whether the source paused between two blocks, having delivered all the audio that it had. */
static bool is_pause(const struct arrival *before, const struct arrival *after)
{
    return !before->has_more && after->time_s - before->time_s > after->duration_s / 10;
}

static double speed_between(const struct arrival *from, const struct arrival *to)
{
    return (to->audio_s - from->audio_s) / (to->time_s - from->time_s);
}

/* Updates the verdict from the speed of the audio in each window. Losses slow some windows much and
 * others not at all, whereas a wrong rate changes them all alike. */
static void judge_rate(struct pace *pace)
{
    const struct arrival *earliest = pace->earliest;
    float speeds[PACE_WINDOWS];
    double speed = speed_between(&earliest[0], &earliest[PACE_WINDOWS]);
    size_t n_steady = 0;
    for (size_t i = 0; i < PACE_WINDOWS; i++) {
        speeds[i] = (float)speed_between(&earliest[i], &earliest[i + 1]);
        n_steady += fabs(speeds[i] - speed) < fmin(fabs(speed - 1) / 2, max_unsteadiness * speed);
    }
    double tolerance = pace->rules.rate_tolerance;
    if (fabs(vector_quantile(speeds, PACE_WINDOWS, 0.5) - 1.0) <= tolerance &&
        (pace->verdict != PACE_WRONG || n_steady < MIN_STEADY_WINDOWS)) {
        if (pace->verdict != PACE_RIGHT &&
            (!pace->rules.has_hardware_clock || pace->verdict == PACE_WRONG))
            pace->origin_s = INFINITY;
        pace->verdict = PACE_RIGHT;
        pace->right_until_s = earliest[PACE_WINDOWS / 2].audio_s;
    } else if (fabs(speed - 1) > tolerance && speed < max_wrong_speed &&
               n_steady >= MIN_STEADY_WINDOWS) {
        pace->verdict = PACE_WRONG;
        pace->speed = speed;
    }
}

void pace_observe(struct pace *pace, struct arrival arrival)
{
    struct arrival before = pace->last_seen;
    pace->last_seen = arrival;
    if (!is_pause(&before, &arrival))
        return;
    if (pace->n_windows && before.time_s < pace->window_ends_s) {
        struct arrival *earliest = &pace->earliest[pace->n_windows - 1];
        if (origin_of(&before) < origin_of(earliest))
            *earliest = before;
        return;
    }
    if (pace->n_windows > PACE_WINDOWS) {
        judge_rate(pace);
        memmove(pace->earliest, pace->earliest + 1, --pace->n_windows * sizeof *pace->earliest);
    }
    pace->earliest[pace->n_windows++] = before;
    pace->window_ends_s = before.time_s + window_s;
}

static bool may_follow_loss(const struct pace *pace, const struct arrival *arrival)
{
    const struct pace_rules *rules = &pace->rules;
    if (arrival->follows_jump)
        return isfinite(pace->origin_s);
    if (origin_of(arrival) - pace->origin_s < rules->min_loss_s)
        return false;
    if (!rules->has_hardware_clock)
        return pace->verdict == PACE_RIGHT;
    if (arrival->audio_s >= probation_s)
        return true;
    /* During probation, only a sudden delay counts, and only if the source had been on time. */
    double before_s = origin_of(&pace->last_judged);
    double slowness = pace->last_judged.audio_s < rules->settle_s ? max_slowness : 0;
    return before_s - pace->origin_s < rules->min_loss_s &&
           origin_of(arrival) - before_s >= rules->min_loss_s + slowness * arrival->duration_s;
}

/* Returns the lateness of the least late waiting block, once the source has stopped catching up.
 * Returns 0 if it has caught up, and NaN if that cannot be told yet. */
static double lasting_lateness_s(const struct pace *pace, const struct arrival *waiting, size_t n,
                                 bool must_decide)
{
    const struct pace_rules *rules = &pace->rules;
    double least_s = INFINITY;
    const struct arrival *last_gain = waiting;
    size_t n_pauses = 0;
    for (const struct arrival *arrival = waiting; arrival < waiting + n; arrival++) {
        least_s = fmin(least_s, origin_of(arrival) - pace->origin_s);
        if (least_s < rules->min_loss_s && !waiting->follows_jump)
            return 0;
        n_pauses += arrival > waiting && is_pause(arrival - 1, arrival);
        if (origin_of(arrival) < origin_of(last_gain) - rules->min_loss_s / 4) {
            last_gain = arrival;
            n_pauses = 0;
        }
        if (n_pauses >= MIN_PAUSES && arrival->time_s - last_gain->time_s >= rules->settle_s)
            return least_s;
    }
    return must_decide ? least_s : NAN;
}

bool pace_judge(struct pace *pace, const struct arrival *waiting, size_t n, bool must_decide,
                double *lost_s)
{
    double late_s =
        may_follow_loss(pace, waiting) ? lasting_lateness_s(pace, waiting, n, must_decide) : 0;
    if (isnan(late_s))
        return false;
    *lost_s = fmax(0, late_s);
    pace->origin_s = fmin(origin_of(waiting),
                          pace->origin_s + *lost_s + pace->rules.drift * waiting->duration_s);
    pace->last_judged = *waiting;
    return true;
}
