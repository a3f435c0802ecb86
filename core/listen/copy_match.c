#include "core/listen/copy_match.h"

#include <assert.h>
#include <stdlib.h>

enum {
    MAX_LAG_COLUMNS = 40, /* 20 ms, for separate devices' delays and a few metres of air */
    N_LAGS = 2 * MAX_LAG_COLUMNS + 1,
    TRIAL_POINTS = 6, /* tried first, since most neighbours have nothing like the call */
};
static const float tolerance_hz = 300;
static const float faint_tolerance_hz = 600;
static const float faint_snr_db = 14;
/* A match needs this share of the contour, or this length, since the rest may be another sound. */
static const double min_matched_share = 0.4;
static const double enough_matched_ms = 20;

/* A sweep is placed less exactly, above all with echo, so its step to the next column widens the
 * tolerance. The step is NaN if it is not known. */
static void add_point(struct call_points *points, const struct recent_sound *sound, uint64_t column,
                      struct peak peak, float step_hz)
{
    float steady_hz = peak.snr_db < faint_snr_db ? faint_tolerance_hz : tolerance_hz;
    points->items[points->n++] = (struct call_point){
        column,        recent_time_s(sound, column),
        peak.hz,       steady_hz + (isnan(step_hz) ? 0 : smaller(fabsf(step_hz), 1000)),
        peak.level_db, peak.snr_db};
}

void call_points_choose(struct call_points *points, const struct recent_sound *sound,
                        const struct squeak_call *call, struct span span)
{
    size_t stride = (call->n_contour + MAX_CALL_POINTS - 1) / MAX_CALL_POINTS;
    double columns_per_point = call->contour_step_ms / sound->spectrogram->hop_ms;
    points->point_ms = (double)stride * call->contour_step_ms;
    points->n = 0;
    for (size_t i = 0; i < call->n_contour; i += stride) {
        float hz = call->contour_hz[i];
        size_t bin = isnan(hz) ? 0 : recent_bin(sound, hz);
        uint64_t column = span.first + (uint64_t)lround((double)i * columns_per_point);
        if (!bin)
            continue;
        float step_hz = call->contour_hz[size_min(i + 1, call->n_contour - 1)] - hz;
        float level_db = recent_level_db(sound, column, bin);
        add_point(points, sound, column,
                  (struct peak){hz, level_db, level_db - recent_floor_db(sound, bin)},
                  step_hz / (float)columns_per_point);
    }
}

void call_points_add_peak(struct call_points *points, const struct recent_sound *sound,
                          uint64_t column, struct peak peak)
{
    struct peak next[MAX_PEAKS];
    bool goes_on = peak_log_read(sound->log, sound->first_logged + (int64_t)column + 1, next);
    add_point(points, sound, column, peak, goes_on ? next[0].hz - peak.hz : NAN);
}

/* Finds the column's nearest peak. Returns 1 for the same pitch, down to 0 at the tolerance. */
static float closeness(const struct peak_log *log, struct call_point point, int64_t column,
                       struct peak *nearest)
{
    struct peak peaks[MAX_PEAKS];
    float best = 0;
    for (size_t i = peak_log_read(log, column, peaks); i--;) {
        float distance = (peaks[i].hz - point.hz) / point.tolerance_hz;
        if (1 - distance * distance > best) {
            best = 1 - distance * distance;
            *nearest = peaks[i];
        }
    }
    return best;
}

/* One point in every `stride` votes. Returns the best lag in columns, and writes its votes. */
static int vote_on_lag(const struct peak_log *log, struct log_clock clock,
                       const struct call_points *points, size_t stride, int expected, float *best)
{
    size_t n = points->n;
    static_assert((int)N_LAGS <= (int)VOTED_COLUMNS, "each lag has a vote");
    float votes[VOTED_COLUMNS] = {0};
    /* A flat call fits many lags, of which the likeliest is taken. */
    for (int i = 0; i < N_LAGS; i++)
        votes[i] = 0.01F * positive_part((float)(N_LAGS - abs(i - MAX_LAG_COLUMNS - expected))) /
                   N_LAGS * (float)n;
    for (size_t i = stride / 2; i < n; i += stride)
        peak_log_add_closeness(log, log_column_at(clock, points->items[i].time_s) + MAX_LAG_COLUMNS,
                               points->items[i].hz, points->items[i].tolerance_hz, votes);
    size_t place = vector_peak(votes, N_LAGS);
    *best = votes[place];
    return (int)place - MAX_LAG_COLUMNS;
}

/* Writes the levels of the coupling, as medians over the points that match, and counts those. */
static size_t compare_levels(const struct call_points *points, struct log_clock clock, int lag,
                             struct coupling *coupling)
{
    float levels_db[MAX_CALL_POINTS];
    float louder_db[MAX_CALL_POINTS];
    size_t n_matched = 0;
    for (size_t i = 0; i < points->n; i++) {
        struct call_point point = points->items[i];
        struct peak peak = {0};
        if (closeness(coupling->from->log, point, log_column_at(clock, point.time_s) - lag,
                      &peak) == 0)
            continue;
        levels_db[n_matched] = point.level_db - peak.level_db;
        louder_db[n_matched] = (peak.snr_db - point.snr_db - levels_db[n_matched]) / 2;
        n_matched++;
    }
    if (n_matched) {
        coupling->level_db = vector_quantile(levels_db, n_matched, 0.5);
        coupling->louder_db = vector_quantile(louder_db, n_matched, 0.5);
    }
    return n_matched;
}

bool copy_match(const struct call_points *points, struct coupling *coupling)
{
    const struct peak_log *log = coupling->from->log;
    struct log_clock clock = peak_log_clock(log);
    size_t n = points->n;
    int expected = (int)lround(coupling->lag_s / clock.hop_s);
    float votes;
    vote_on_lag(log, clock, points, size_max(1, n / TRIAL_POINTS), expected, &votes);
    if (votes < 1.2F)
        return false;
    int lag = vote_on_lag(log, clock, points, 1, expected, &votes);
    coupling->lag_s = lag * clock.hop_s;
    double n_matched = (double)compare_levels(points, clock, lag, coupling);
    return n_matched >= 3 && (n_matched >= min_matched_share * (double)n ||
                              n_matched * points->point_ms >= enough_matched_ms);
}
