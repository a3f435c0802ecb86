#include "core/measure/sounding.h"

#include "core/measure/distortion.h"
#include "core/measure/fundamental.h"
#include "core/measure/harmonics.h"
#include "core/measure/measures.h"
#include "core/measure/prominence.h"

#include <stdlib.h>

/* The pitch is tracked over this much of the past, which keeps it off echoes and harmonics. */
static const double whistle_context_ms = 8;
static const double song_context_ms = 12;
/* A ridge that was last seen longer ago than this has fallen silent. */
static const double max_ridge_age_ms = 1.5;
/* An onset is traced back this far at most, while the level stays so many times above the noise and
 * above the quietest moment before it. */
static const double max_trace_ms = 14;
static const double quiet_search_ms = 20;
static const float min_rise = 4;

static struct span last_part(const struct spectrogram *spectrogram, struct span span, double ms)
{
    return (struct span){
        size_max(span.first, size_less(span.end, spectrogram_columns_in(spectrogram, ms))),
        span.end};
}

static float band_sum(const struct spectrogram *spectrogram, const float *bins)
{
    return vector_sum(bins + spectrogram->low_bin, spectrogram->high_bin - spectrogram->low_bin);
}

static struct pitch_and_level measure_whistle(const struct spectrogram *spectrogram,
                                              struct span span)
{
    span = last_part(spectrogram, span, whistle_context_ms);
    struct contour contour = contour_trace(spectrogram, span);
    bool is_whistle =
        harmonics_find_fundamental(spectrogram, span, &contour) &&
        !(span_is_clipped(spectrogram, span) && contour_is_distortion(spectrogram, span, &contour));
    size_t n_recent = span_length(last_part(spectrogram, span, max_ridge_age_ms));
    const struct contour_point *last = contour.points + contour.n_points - 1;
    while (!last->voiced && --n_recent)
        last--;
    struct pitch_and_level now = {is_whistle && last->voiced ? last->pitch_hz : NAN,
                                  (float)power_to_db(last->power)};
    contour_free(&contour);
    return now;
}

static struct pitch_and_level measure_song(const struct spectrogram *spectrogram, struct span span)
{
    float power = band_sum(spectrogram, spectrogram_column(spectrogram, span.end - 1).power);
    return (struct pitch_and_level){
        fundamental_at_end(spectrogram, last_part(spectrogram, span, song_context_ms)),
        (float)power_to_db(power)};
}

struct pitch_and_level sounding_measure(const struct detector_config *config,
                                        const struct spectrogram *spectrogram, struct span span)
{
    return config->kind == CALL_WHISTLE ? measure_whistle(spectrogram, span)
                                        : measure_song(spectrogram, span);
}

bool sounding_extend_start(const struct detector_config *config,
                           const struct spectrogram *spectrogram, struct span span,
                           struct squeak_start *start)
{
    size_t n_before = start->n_steps;
    while (start->n_steps < START_STEPS) {
        const float *edges_ms = start_edges_ms + start->n_steps;
        struct span step = {span.first + (uint64_t)(edges_ms[0] / spectrogram->hop_ms),
                            span.first + spectrogram_columns_in(spectrogram, edges_ms[1])};
        if (step.end > span.end)
            break;
        /* A whistle is drawn as in its patch, by its ridge alone. */
        if (config->kind == CALL_WHISTLE)
            step.first =
                size_min(step.first, last_part(spectrogram, (struct span){span.first, step.end},
                                               whistle_context_ms)
                                         .first);
        struct contour contour =
            config->kind == CALL_WHISTLE ? contour_trace(spectrogram, step) : (struct contour){0};
        struct picture picture = picture_draw(config, spectrogram, step, &contour);
        start_add_step(start, &picture, (double)(step.first - span.first) * spectrogram->hop_ms,
                       spectrogram->hop_ms);
        picture_free(&picture);
        contour_free(&contour);
    }
    return start->n_steps > n_before;
}

static float band_snr(const struct spectrogram *spectrogram, uint64_t column)
{
    struct column cells = spectrogram_column(spectrogram, column);
    return band_sum(spectrogram, cells.power) / band_sum(spectrogram, cells.noise);
}

uint64_t sounding_trace_onset(const struct spectrogram *spectrogram, uint64_t announced)
{
    struct span past = {size_min(spectrogram_oldest_column(spectrogram), announced), announced + 1};
    float quietest = INFINITY;
    for (uint64_t column = last_part(spectrogram, past, quiet_search_ms).first; column < past.end;
         column++)
        quietest = smaller(quietest, band_snr(spectrogram, column));
    float limit = min_rise * larger(quietest, 1);
    uint64_t earliest = last_part(spectrogram, past, max_trace_ms).first;
    uint64_t first = announced + 1;
    while (first > earliest && band_snr(spectrogram, first - 1) > limit)
        first--;
    return size_min(first, announced);
}
