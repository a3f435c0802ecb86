#include "core/measure/concurrent.h"

#include "core/detect/segmenter.h"
#include "core/measure/distortion.h"
#include "core/measure/prominence.h"
#include "core/memory.h"

#include <stdlib.h>

enum {
    MARGIN_COLUMNS = 64, /* The detector looks no further back than this. */
    SKIRT_BINS = 16,
    SURE_HARMONICS = 4,
    MAX_HARMONIC = 15,
};
/* A shorter low whistle may be one note of a 50 kHz call. */
static const double min_low_call_ms = 50;
static const double lowest_call_hz = 18e3;
static const double min_concurrent_ms = 5;
/* A whistle that comes this near to rat_low_hz may be the start or the end of the low call. */
static const double band_margin_hz = 2000;
/* A given segment is searched from this much earlier, to see whether the low call began with it. */
static const double given_lead_ms = 100;
static const float min_harmonic_snr = 4;
static const double min_harmonic_ms = 20;
/* A ridge is erased up to this multiple of its power, and its echo as if that fell so fast. */
static const float ridge_margin = 3;
static const double echo_db_per_ms = 0.15;

/* The two views share their cells, which are a copy of the sound's. */
struct bands {
    const struct detector_config *config;
    const struct spectrogram *whole;
    struct span span;
    struct spectrogram low, high;
    struct spectrogram *copy; /* It holds the cells that both bands share. */
    struct calls low_calls, high_calls;
};

static void add_call(struct calls *calls, struct squeak_call *call)
{
    calls->items =
        memory_reserve((void *)calls->items, &calls->capacity, calls->n + 1, sizeof(void *));
    calls->items[calls->n++] = call;
}

static void free_calls(struct calls *calls)
{
    for (size_t i = 0; i < calls->n; i++)
        call_destroy(calls->items[i]);
    free((void *)calls->items);
}

static double overlap_frames(struct squeak_segment a, struct squeak_segment b)
{
    return (double)size_min(a.offset_frame, b.offset_frame) -
           (double)size_max(a.onset_frame, b.onset_frame);
}

static struct squeak_call *describe_in(const struct bands *bands, const struct spectrogram *band,
                                       struct squeak_segment frames)
{
    if (band == &bands->high)
        return call_describe(bands->config, band, frames);
    struct spectrogram unerased = *bands->whole;
    unerased.low_bin = band->low_bin;
    unerased.high_bin = band->high_bin;
    return call_describe_within(bands->config, bands->whole, frames, &unerased);
}

static bool is_prominent(const struct spectrogram *band, struct span span)
{
    struct contour contour = contour_trace(band, span);
    bool is_line = contour_is_prominent(band, span, &contour);
    contour_free(&contour);
    return is_line;
}

/* Returns the whistles of one band as findings, whose items the caller frees. */
static struct findings search(const struct bands *bands, const struct spectrogram *band)
{
    struct sound_ids ids = {0};
    struct findings found = {&ids};
    struct detection_method method = segmenter_method(bands->config, band, &found);
    method.restart(method.self, bands->span.first);
    for (uint64_t column = bands->span.first; column < bands->span.end; column++)
        method.add(method.self, spectrogram_column(bands->whole, column).noise, column);
    method.finish(method.self, 0);
    method.destroy(method.self);
    struct findings whistles = {0};
    for (struct squeak_finding finding; findings_take(&found, &finding);)
        if (finding.kind == SQUEAK_CALL &&
            is_prominent(band, spectrogram_span_of(band, finding_frames(&finding))))
            findings_add(&whistles, finding);
    free(found.items);
    return whistles;
}

static struct contour_point harmonic_point(const struct spectrogram *spectrogram,
                                           struct column column, float centre)
{
    return contour_point_at(spectrogram, column,
                            size_min((size_t)(centre + 0.5F), spectrogram->n_bins - 1));
}

/* Returns a bit for each harmonic that sounds for a tenth of the call, even as a mirror image. The
 * others are not erased, which spares the calls that cross them. */
static uint32_t find_harmonics(const struct spectrogram *spectrogram, struct span span,
                               const struct contour *contour)
{
    uint32_t harmonics = 0;
    for (int harmonic = 1; harmonic <= MAX_HARMONIC; harmonic++) {
        size_t n_sounding = 0;
        for (size_t i = 0; i < contour->n_points; i++) {
            float bin = (float)harmonic * contour->points[i].pitch_hz / (float)spectrogram->bin_hz;
            struct contour_point point =
                harmonic_point(spectrogram, spectrogram_column(spectrogram, span.first + i),
                               folded_bin(spectrogram, bin));
            n_sounding += contour->points[i].voiced && point.power > min_harmonic_snr * point.noise;
        }
        /* The first few are always erased, since they may sound only where the call is loudest. */
        if (harmonic <= SURE_HARMONICS ||
            n_sounding > size_max(contour->n_points / 10,
                                  spectrogram_columns_in(spectrogram, min_harmonic_ms)))
            harmonics |= 1U << harmonic;
    }
    return harmonics;
}

/* Raises the mask around those harmonics of a pitch. */
static void mask_harmonics(const struct spectrogram *spectrogram, struct column column,
                           float pitch_hz, uint32_t harmonics, float *mask)
{
    for (int harmonic = 1; harmonic <= MAX_HARMONIC; harmonic++) {
        if (!(harmonics >> harmonic & 1))
            continue;
        float centre =
            folded_bin(spectrogram, (float)harmonic * pitch_hz / (float)spectrogram->bin_hz);
        size_t bin = (size_t)(centre + 0.5F);
        float power = harmonic_point(spectrogram, column, centre).power;
        for (size_t near = size_less(bin, SKIRT_BINS);
             near < size_min(bin + SKIRT_BINS, spectrogram->n_bins); near++) {
            /* The leakage of a Hann window falls with the sixth power of the distance. */
            float nearness = 1.5F / larger(1.5F, fabsf((float)near - centre));
            float cube = nearness * nearness * nearness;
            mask[near] = larger(mask[near], ridge_margin * power * cube * cube);
        }
    }
}

/* Replaces a low call by plain noise in the copy, from its onset to the end of its echo. */
static void erase(struct bands *bands, struct squeak_segment frames)
{
    const struct spectrogram *whole = bands->whole;
    struct span span = spectrogram_span_of(whole, frames);
    struct contour contour = contour_trace(&bands->low, span);
    float *mask = NEW_ROWS(whole->n_bins);
    float decay = (float)db_to_power(-echo_db_per_ms * whole->hop_ms);
    uint64_t end =
        size_min(bands->span.end, span.end + spectrogram_columns_in(whole, 80 / echo_db_per_ms));
    uint32_t harmonics = find_harmonics(whole, span, &contour);
    float pitch_hz = 0;
    for (uint64_t column = span.first; column < end; column++) {
        struct column cells = spectrogram_column(whole, column);
        if (column < span.end && contour.points[column - span.first].voiced)
            pitch_hz = contour.points[column - span.first].pitch_hz;
        if (column < span.end && pitch_hz > 0)
            mask_harmonics(whole, cells, pitch_hz, harmonics, mask);
        float *power = spectrogram_column(&bands->high, column).power;
        for (size_t bin = 0; bin < whole->n_bins; bin++) {
            power[bin] =
                power[bin] < mask[bin] ? smaller(power[bin], cells.noise[bin]) : power[bin];
            mask[bin] = decay * mask[bin] + 1e-30F;
        }
    }
    free(mask);
    contour_free(&contour);
}

static void copy_cells(struct bands *bands)
{
    bands->copy = spectrogram_like(&bands->low, span_length(bands->span) + MARGIN_COLUMNS);
    /* Reading a column copies it. Only the span is copied, so that its margin is silent. */
    bands->copy->original = bands->whole;
    for (uint64_t column = bands->span.first; column < bands->span.end; column++)
        spectrogram_column(bands->copy, column);
    bands->copy->original = NULL;
    bands->high = bands->low = *bands->copy;
    bands->high.low_bin = size_max(bands->low.high_bin, bands->whole->low_bin);
    bands->high.high_bin = bands->whole->high_bin;
}

/* Returns false, with nothing to free, unless there is a whistle in the low band. */
static bool search_bands(struct bands *bands, const struct detector_config *config,
                         const struct spectrogram *whole, struct span span)
{
    span.end = size_min(span.end, whole->n_columns);
    *bands = (struct bands){config, whole, span, .low = *whole};
    size_t edge = bands->low.high_bin = (size_t)lround(config->shapes.rat_low_hz / whole->bin_hz);
    /* The harmonics of a low call are in the way even if low_hz leaves the call itself out. */
    bands->low.low_bin = size_min(whole->low_bin, (size_t)lround(lowest_call_hz / whole->bin_hz));
    if (!config->is_rat || edge <= bands->low.low_bin || edge >= whole->high_bin ||
        span.first >= span.end || !is_prominent(&bands->low, span))
        return false;
    copy_cells(bands);
    struct findings low = search(bands, &bands->low);
    for (size_t i = 0; i < low.end; i++)
        erase(bands, finding_frames(&low.items[i]));
    struct findings high = search(bands, &bands->high);
    /* Most low calls sound alone, and the caller then measures the whole sound instead. */
    for (size_t i = 0; i < low.end && high.end; i++)
        add_call(&bands->low_calls, describe_in(bands, &bands->low, finding_frames(&low.items[i])));
    for (size_t i = 0; i < high.end; i++)
        add_call(&bands->high_calls,
                 describe_in(bands, &bands->high, finding_frames(&high.items[i])));
    free(low.items);
    free(high.items);
    return true;
}

static void bands_free(struct bands *bands)
{
    free_calls(&bands->low_calls);
    free_calls(&bands->high_calls);
    spectrogram_destroy(bands->copy);
}

static bool is_low_call(const struct squeak_call *call)
{
    return !call->is_artefact && call->measures.values[MEASURE_DURATION_MS] >= min_low_call_ms;
}

static bool is_high_call(const struct bands *bands, const struct squeak_call *call)
{
    const double *values = call->measures.values;
    double min_hz = bands->config->shapes.rat_low_hz + band_margin_hz;
    return !call->is_artefact && values[MEASURE_START_HZ] > min_hz &&
           values[MEASURE_END_HZ] > min_hz;
}

static bool has_two_at_once(const struct bands *bands, bool takes_any_low)
{
    for (size_t low = 0; low < bands->low_calls.n; low++)
        for (size_t high = 0; high < bands->high_calls.n; high++) {
            const struct squeak_call *a = bands->low_calls.items[low];
            const struct squeak_call *b = bands->high_calls.items[high];
            if ((takes_any_low || is_low_call(a)) && is_high_call(bands, b) &&
                overlap_frames(call_frames(a), call_frames(b)) >=
                    min_concurrent_ms * bands->whole->rate_hz / 1e3)
                return true;
        }
    return false;
}

static int by_onset(const void *a, const void *b)
{
    const struct squeak_call *left = *(struct squeak_call *const *)a;
    const struct squeak_call *right = *(struct squeak_call *const *)b;
    int order = compare_numbers((double)left->onset_frame, (double)right->onset_frame);
    return order ? order : compare_numbers((double)right->offset_frame, (double)left->offset_frame);
}

struct calls concurrent_calls(const struct detector_config *config,
                              const struct spectrogram *spectrogram, struct squeak_segment sound)
{
    struct calls calls = {0};
    struct bands bands;
    if (!search_bands(&bands, config, spectrogram, spectrogram_span_of(spectrogram, sound)))
        return calls;
    if (has_two_at_once(&bands, false)) {
        for (size_t i = 0; i < bands.low_calls.n; i++)
            if (is_low_call(bands.low_calls.items[i]) &&
                bands.low_calls.items[i]->measures.values[MEASURE_MEDIAN_HZ] >= config->low_hz)
                add_call(&calls, call_copy(bands.low_calls.items[i]));
        for (size_t i = 0; i < bands.high_calls.n; i++)
            if (is_high_call(&bands, bands.high_calls.items[i]))
                add_call(&calls, call_copy(bands.high_calls.items[i]));
    }
    if (calls.n)
        qsort((void *)calls.items, calls.n, sizeof(void *), by_onset);
    bands_free(&bands);
    return calls;
}

/* Returns the highest ratio of a call's overlap with the frames to the length that both cover. */
static double best_fit(const struct calls *calls, struct squeak_segment frames)
{
    double best = 0;
    for (size_t i = 0; i < calls->n; i++) {
        struct squeak_segment own = call_frames(calls->items[i]);
        best = fmax(best, overlap_frames(own, frames) /
                              (double)(size_max(own.offset_frame, frames.offset_frame) -
                                       size_min(own.onset_frame, frames.onset_frame)));
    }
    return best;
}

struct squeak_call *concurrent_describe_given(const struct detector_config *config,
                                              const struct spectrogram *spectrogram,
                                              struct squeak_segment frames)
{
    struct span span = spectrogram_span_of(spectrogram, frames);
    span.first =
        size_min(span.first,
                 size_max(size_less(span.first, spectrogram_columns_in(spectrogram, given_lead_ms)),
                          spectrogram_oldest_column(spectrogram)));
    struct bands bands;
    if (!search_bands(&bands, config, spectrogram, span))
        return call_describe(config, spectrogram, frames);
    double low_fit = best_fit(&bands.low_calls, frames);
    double high_fit = best_fit(&bands.high_calls, frames);
    /* The segment may end soon after the low call has begun, so that may be short. */
    struct squeak_call *call =
        low_fit > 0 && high_fit > 0 && has_two_at_once(&bands, true)
            ? describe_in(&bands, high_fit > low_fit ? &bands.high : &bands.low, frames)
            : call_describe(config, spectrogram, frames);
    bands_free(&bands);
    return call;
}
