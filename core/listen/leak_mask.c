#include "core/listen/leak_mask.h"

#include "core/detect/segmenter.h"
#include "core/memory.h"

#include <stdlib.h>

enum {
    EARLY_COLUMNS = 4, /* A leak is expected this much early, since the lag is not exact. */
    HELD_COLUMNS = 10, /* It is then expected for this long. */
    NEAR_COLUMNS = 4,  /* The two microphones' levels are compared within this reach. */
    LEAD_IN_COLUMNS =
        40, /* Marking begins this much before a sound, for echo of what went before. */
    WARM_UP_COLUMNS = 6, /* The search begins this much before it, since evidence builds slowly. */
};
/* After that an expectation dies away like a long echo, by this factor in each column. It stays
 * only while the cell does ring: within a factor of the cell's own fading peak. */
static const float echo_decay = 0.96F;
static const float ringing_factor = 8;
static const float ringing_decay = 0.7F;
static const float audible_snr = 8;

struct leak_mask {
    const struct recent_sound *sound;
    const struct detector_config *config;
    struct span span, marked; /* The sound, and the same with its lead-in. */
    /* Each has a value for every bin. Power up to the limit may be a leak. */
    float *limits, *held_columns, *ringing, *background;
    uint8_t *cells; /* It has a row of bins for each marked column. */
    size_t capacity;

    struct spectrogram copy;
    struct segmenter *segmenter;
    struct sound_ids ids;
    struct findings found;
};

struct leak_mask *leak_mask_create(const struct recent_sound *sound,
                                   const struct detector_config *config)
{
    struct leak_mask *mask = NEW(struct leak_mask);
    size_t n_bins = sound->spectrogram->n_bins;
    mask->sound = sound;
    mask->config = config;
    mask->limits = NEW_ROWS(4 * n_bins);
    mask->held_columns = mask->limits + n_bins;
    mask->ringing = mask->limits + 2 * n_bins;
    mask->background = mask->limits + 3 * n_bins;
    mask->copy = *sound->spectrogram;
    mask->copy.cells = NULL;
    mask->copy.kept_columns = 0;
    mask->found.ids = &mask->ids;
    mask->segmenter = segmenter_create(&mask->copy, config, &mask->found);
    return mask;
}

void leak_mask_destroy(struct leak_mask *mask)
{
    if (!mask)
        return;
    segmenter_destroy(mask->segmenter);
    free(mask->found.items);
    free(mask->copy.cells);
    free(mask->limits);
    free(mask->cells);
    free(mask);
}

static uint8_t *cells_of(const struct leak_mask *mask, uint64_t column)
{
    return mask->cells + (column - mask->marked.first) * mask->copy.n_bins;
}

static void expect_in_band(struct leak_mask *mask, size_t band, float level_db)
{
    const struct spectrogram *spectrogram = mask->sound->spectrogram;
    double low_hz = ENVELOPE_LOW_HZ + ENVELOPE_BAND_HZ * (double)band;
    size_t first = size_max((size_t)(low_hz / spectrogram->bin_hz) + 1, spectrogram->low_bin);
    size_t end = size_min((size_t)((low_hz + ENVELOPE_BAND_HZ) / spectrogram->bin_hz) + 1,
                          spectrogram->high_bin);
    float limit = exp2f(level_db / DB_PER_DOUBLING);
    for (size_t bin = first; bin < end; bin++)
        if (limit >= larger(mask->limits[bin], mask->sound->noise_floor[bin])) {
            mask->limits[bin] = limit;
            mask->held_columns[bin] = HELD_COLUMNS;
        }
}

/* A band of the neighbour's sound is expected here, unless it is too loud here to be a copy. Then
 * the neighbour has the copy, and that would mask the weak parts of this cage's own call. */
static void expect_leak(struct leak_mask *mask, const struct leak *leak, uint64_t column)
{
    const struct recent_sound *sound = mask->sound;
    const struct peak_log *log = leak->coupling.from->log;
    int64_t there =
        coupled_column(sound, &leak->coupling, peak_log_clock(log), column + EARLY_COLUMNS);
    struct envelope theirs = {0};
    unsigned words = peak_log_raise_envelope(log, there, there, UINT16_MAX, &theirs);
    if (!words)
        return;
    struct envelope theirs_near = {0};
    struct envelope own_near = {0};
    int64_t here = sound->first_logged + (int64_t)column + EARLY_COLUMNS;
    peak_log_raise_envelope(log, there - NEAR_COLUMNS, there + NEAR_COLUMNS, words, &theirs_near);
    peak_log_raise_envelope(sound->log, here - NEAR_COLUMNS, here + NEAR_COLUMNS, words, &own_near);
    float max_db = smaller(leak->ceiling_db, leak->even_db);
    for (size_t band = WORD_BANDS * (size_t)__builtin_ctz(words); words >> band / WORD_BANDS;
         band++)
        if (theirs.levels[band] &&
            (float)(own_near.levels[band] - theirs_near.levels[band]) / 2 <= max_db)
            expect_in_band(mask, band,
                           (float)theirs.levels[band] / 2 + LOWEST_LEVEL_DB + leak->ceiling_db);
}

/* Returns whether it has marked a cell that stands out from the noise. */
VECTORISED static bool mark_column(struct leak_mask *mask, uint64_t column)
{
    const struct spectrogram *spectrogram = mask->sound->spectrogram;
    const float *power = spectrogram_column(spectrogram, column).power;
    const float *noise_floor = mask->sound->noise_floor;
    float *limits = mask->limits, *held_columns = mask->held_columns, *ringing = mask->ringing;
    uint8_t *cells = memset(cells_of(mask, column), 0, spectrogram->n_bins);
    int n_audible = 0;
    size_t end = spectrogram->high_bin;
#pragma omp simd reduction(+ : n_audible)
    for (size_t bin = spectrogram->low_bin; bin < end; bin++) {
        float limit = limits[bin];
        int is_marked = power[bin] <= limit;
        cells[bin] = (uint8_t)is_marked;
        n_audible += is_marked & (power[bin] > audible_snr * noise_floor[bin]);
        ringing[bin] = larger(power[bin] - 2 * noise_floor[bin], ringing_decay * ringing[bin]);
        held_columns[bin] -= 1;
        float faded = smaller(echo_decay * limit, ringing_factor * ringing[bin]);
        limit = held_columns[bin] > 0 ? limit : faded;
        limits[bin] = limit > noise_floor[bin] ? limit : 0;
        ringing[bin] = limit > noise_floor[bin] ? ringing[bin] : 0;
    }
    return n_audible;
}

struct span leak_mask_mark(struct leak_mask *mask, struct span span, const struct leak *leaks,
                           size_t n_leaks)
{
    const struct spectrogram *spectrogram = mask->sound->spectrogram;
    mask->span = span;
    mask->marked = (struct span){
        size_max(spectrogram_oldest_column(spectrogram), size_less(span.first, LEAD_IN_COLUMNS)),
        span.end};
    RESERVE(mask->cells, mask->capacity, span_length(mask->marked) * spectrogram->n_bins);
    memset(mask->limits, 0, 3 * spectrogram->n_bins * sizeof *mask->limits);
    struct span audible = {0};
    size_t n_audible = 0;
    for (uint64_t column = mask->marked.first; column < span.end; column++) {
        for (size_t i = 0; i < n_leaks; i++)
            expect_leak(mask, &leaks[i], column);
        if (mark_column(mask, column) && column >= span.first)
            audible = (struct span){n_audible++ ? audible.first : column, column + 1};
    }
    return n_audible ? audible : (struct span){0};
}

/* Raises the noise to the power of each cell whose mark is as given, which hides that cell. */
VECTORISED static void hide_cells(const struct leak_mask *mask, uint64_t column, uint8_t mark,
                                  float *restrict noise)
{
    struct column from = spectrogram_column(mask->sound->spectrogram, column);
    const uint8_t *cells = cells_of(mask, column);
    size_t n_bins = mask->copy.n_bins;
    for (size_t bin = 0; bin < n_bins; bin++)
        noise[bin] = larger(from.noise[bin], (float)(cells[bin] == mark) * from.power[bin]);
}

static void copy_columns(struct leak_mask *mask)
{
    const struct spectrogram *spectrogram = mask->sound->spectrogram;
    struct spectrogram *copy = &mask->copy;
    size_t n_floats = spectrogram_column_floats(copy);
    if (copy->kept_columns <= span_length(mask->marked)) {
        free(copy->cells);
        copy->kept_columns = 2 * span_length(mask->marked);
        copy->cells = NEW_ROWS(copy->kept_columns * n_floats);
    }
    copy->first_frame = spectrogram->first_frame;
    copy->n_columns = mask->marked.end;
    for (uint64_t column = mask->marked.first; column < mask->marked.end; column++)
        memcpy(spectrogram_column(copy, column).power,
               spectrogram_column(spectrogram, column).power, n_floats * sizeof(float));
}

void leak_mask_find_own_calls(struct leak_mask *mask, struct findings *own_calls)
{
    copy_columns(mask);
    uint64_t column = size_max(mask->marked.first, size_less(mask->span.first, WARM_UP_COLUMNS));
    for (segmenter_restart(mask->segmenter, column); column < mask->span.end; column++) {
        hide_cells(mask, column, 1, mask->background);
        segmenter_add(mask->segmenter, mask->background, column);
    }
    segmenter_finish(mask->segmenter);
    uint64_t onset_frame = spectrogram_segment_of(&mask->copy, mask->span).onset_frame;
    for (struct squeak_finding found; findings_take(&mask->found, &found);) {
        found.onset_frame = size_max(found.onset_frame, onset_frame);
        if (found.kind != SQUEAK_CALL || found.offset_frame <= found.onset_frame)
            continue;
        found.call = call_describe(mask->config, &mask->copy, finding_frames(&found));
        if (found.call->is_below_band)
            call_destroy(found.call);
        else
            findings_add(own_calls, found);
    }
}

struct squeak_call *leak_mask_describe_copies(struct leak_mask *mask, struct span part)
{
    for (uint64_t column = part.first; column < part.end; column++)
        hide_cells(mask, column, 0, spectrogram_column(&mask->copy, column).noise);
    return call_describe(mask->config, &mask->copy, spectrogram_segment_of(&mask->copy, part));
}
