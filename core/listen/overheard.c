#include "core/listen/overheard.h"

#include "core/memory.h"

#include <stdlib.h>

enum {
    LAG_REACH_COLUMNS = 2,
    MIN_PLAIN_COLUMNS = 16,
};
static const float audible_snr_db = 6;
static const float plain_snr_db = 16;
static const double min_heard_share = 0.3;
static const float jump_hz = 4000; /* between logged points, across which nothing is interpolated */

/* The call's bin at this time after its onset, or 0. */
static size_t bin_at(const struct hearing *hearing, const struct logged_call *call, double after_s)
{
    double place = clamp(after_s / call->step_s, 0, (double)call->n_points - 1);
    float before = call->contour_hz[(size_t)place];
    float after = call->contour_hz[size_min((size_t)place + 1, call->n_points - 1)];
    float share = (float)(place - floor(place));
    return hearing_bin(hearing,
                       before + (after - before) *
                                    (fabsf(after - before) < jump_hz ? share : rintf(share)));
}

/* The columns of the call at this lag, as far as they are kept. */
static struct span span_of(const struct hearing *hearing, const struct logged_call *call,
                           double lag_s)
{
    int64_t first = hearing_column_at(hearing, call->time_s + lag_s);
    int64_t end =
        hearing_column_at(hearing, call->time_s + lag_s + (double)call->n_points * call->step_s);
    const struct spectrogram *spectrogram = hearing->spectrogram;
    double oldest = (double)spectrogram_oldest_column(spectrogram);
    return (struct span){(uint64_t)clamp((double)first, oldest, (double)spectrogram->n_columns),
                         (uint64_t)clamp((double)end, oldest, (double)spectrogram->n_columns)};
}

static float total_snr_db(const struct hearing *hearing, const struct logged_call *call,
                          double lag_s)
{
    struct span span = span_of(hearing, call, lag_s);
    float total = 0;
    for (uint64_t column = span.first; column < span.end; column++) {
        size_t bin = bin_at(hearing, call, hearing_time_s(hearing, column) - lag_s - call->time_s);
        total += bin ? hearing_level_db(hearing, column, bin) - hearing_floor_db(hearing, bin) : 0;
    }
    return total;
}

static double refine_lag_s(const struct hearing *hearing, const struct logged_call *call,
                           double lag_s)
{
    double step_s = LAG_REACH_COLUMNS * hearing->spectrogram->hop_ms / 1e3;
    float earlier = total_snr_db(hearing, call, lag_s - step_s);
    float later = total_snr_db(hearing, call, lag_s + step_s);
    bool is_best = total_snr_db(hearing, call, lag_s) >= larger(earlier, later);
    return is_best ? lag_s : later > earlier ? lag_s + step_s : lag_s - step_s;
}

/* Keeps only audible points that have a neighbour, as noise seldom does, and trims the silence at
 * both ends. Returns how many are left. */
static size_t trim(struct trace *trace)
{
    struct contour_point *points = trace->contour.points;
    size_t first = 0, end = 0, n_voiced = 0;
    for (size_t i = 0; i < trace->contour.n_points; i++) {
        points[i].voiced &= (i && points[i - 1].voiced) ||
                            (i + 1 < trace->contour.n_points && points[i + 1].voiced);
        if (!points[i].voiced)
            continue;
        first = n_voiced++ ? first : i;
        end = i + 1;
    }
    memmove(points, points + first, (end - first) * sizeof *points);
    trace->contour.n_points = end - first;
    trace->span = (struct span){trace->span.first + first, trace->span.first + end};
    return n_voiced;
}

struct trace overheard_trace(const struct hearing *hearing, const struct leak_mask *mask,
                             const struct coupling *coupling, const struct logged_call *call,
                             size_t min_columns)
{
    struct trace trace = {
        .span = span_of(hearing, call, coupling->lag_s), .lag_s = coupling->lag_s, .level_db = NAN};
    size_t n = span_length(trace.span);
    trace.contour = (struct contour){NEW_ARRAY(struct contour_point, n), n};
    struct log_clock clock = peak_log_clock(coupling->from->log);
    float *levels_db = NEW_ARRAY(float, n);
    size_t n_levels = 0, n_plain = 0, n_plain_heard = 0;
    for (size_t i = 0; i < n; i++) {
        uint64_t column = trace.span.first + i;
        double their_time_s = hearing_time_s(hearing, column) - coupling->lag_s;
        size_t bin = bin_at(hearing, call, their_time_s - call->time_s);
        if (!bin)
            continue;
        float level_db = hearing_level_db(hearing, column, bin);
        float floor_db = hearing_floor_db(hearing, bin);
        float their_db =
            peak_log_level_near(coupling->from->log, log_column_at(clock, their_time_s),
                                (float)((double)bin * hearing->spectrogram->bin_hz));
        bool is_audible = level_db > floor_db + audible_snr_db;
        bool is_plain = their_db + coupling->level_db > floor_db + plain_snr_db;
        n_plain += is_plain;
        n_plain_heard += is_plain && is_audible;
        trace.contour.points[i] = (struct contour_point){
            .voiced = is_audible && leak_mask_covers(mask, column, bin), .bin = bin};
        if (trace.contour.points[i].voiced && isfinite(their_db))
            levels_db[n_levels++] = level_db - their_db;
    }
    trace.is_missing =
        n_plain >= MIN_PLAIN_COLUMNS && (double)n_plain_heard < min_heard_share * (double)n_plain;
    if (trim(&trace) < min_columns) {
        trace.span.end = trace.span.first;
    } else if (n_levels) {
        trace.level_db = vector_quantile(levels_db, n_levels, 0.5);
        trace.lag_s = refine_lag_s(hearing, call, coupling->lag_s);
    }
    free(levels_db);
    return trace;
}

struct squeak_call *overheard_describe(const struct hearing *hearing,
                                       const struct detector_config *config, struct trace *trace,
                                       uint64_t first_frame)
{
    /* In the detector's own columns the copy has become noise. */
    struct spectrogram unmasked = *hearing->spectrogram;
    unmasked.kept_columns = span_length(trace->span);
    unmasked.cells = NEW_ROWS(unmasked.kept_columns * spectrogram_column_floats(&unmasked));
    for (size_t i = 0; i < unmasked.kept_columns; i++) {
        struct column from = spectrogram_column(hearing->spectrogram, trace->span.first + i);
        struct column to = spectrogram_column(&unmasked, trace->span.first + i);
        memcpy(to.power, from.power, unmasked.n_bins * sizeof *to.power);
        memcpy(to.noise, hearing->noise_floor, unmasked.n_bins * sizeof *to.noise);
        *to.peak = *from.peak;
        struct contour_point *point = &trace->contour.points[i];
        if (point->voiced)
            *point = contour_point_at(&unmasked, to, point->bin);
    }
    struct squeak_call *call =
        call_describe_along(config, &unmasked, trace->span, &trace->contour,
                            first_frame + spectrogram_frame_of(&unmasked, trace->span.first),
                            first_frame + spectrogram_frame_of(&unmasked, trace->span.end));
    free(unmasked.cells);
    return call;
}
