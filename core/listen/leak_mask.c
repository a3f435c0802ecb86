#include "core/listen/leak_mask.h"

#include "core/memory.h"

#include <stdlib.h>

enum {

    HELD_COLUMNS = 10, /* an expectation stands this long, since the lag is not known exactly */
};
/* After that it dies away like a long echo, of power in a column. But it stays only while the cell
 * does ring: within this factor of its power, whose own peaks fade much faster. */
static const float echo_decay = 0.96F;
static const float ringing_factor = 8;
static const float ringing_decay = 0.7F;
static const float audible_snr = 8;

enum marking {
    MARKED_NOTHING,
    MARKED_NOISE,
    MARKED_SOUND,
};

struct leak_mask {
    const struct spectrogram *spectrogram;
    float *limits, *held_columns, *ringing; /* of each bin */
    bool expects_any;
    uint8_t *cells;    /* a ring of rows, as the spectrogram has */
    uint8_t *markings; /* of each of those */
    float *background;
};

struct leak_mask *leak_mask_create(const struct spectrogram *spectrogram)
{
    struct leak_mask *mask = NEW(struct leak_mask);
    size_t n_bins = spectrogram->n_bins;
    mask->spectrogram = spectrogram;
    mask->limits = NEW_ROWS(4 * n_bins);
    mask->held_columns = mask->limits + n_bins;
    mask->ringing = mask->limits + 2 * n_bins;
    mask->background = mask->limits + 3 * n_bins;
    mask->cells = NEW_ARRAY(uint8_t, spectrogram->kept_columns * n_bins);
    mask->markings = NEW_ARRAY(uint8_t, spectrogram->kept_columns);
    return mask;
}

void leak_mask_destroy(struct leak_mask *mask)
{
    if (!mask)
        return;
    free(mask->limits);
    free(mask->cells);
    free(mask->markings);
    free(mask);
}

static uint8_t *cells_of(const struct leak_mask *mask, uint64_t column)
{
    return mask->cells + column % mask->spectrogram->kept_columns * mask->spectrogram->n_bins;
}

static uint8_t *marking_of(const struct leak_mask *mask, uint64_t column)
{
    return &mask->markings[column % mask->spectrogram->kept_columns];
}

void leak_mask_expect(struct leak_mask *mask, const float *noise_floor, double low_hz,
                      double high_hz, float level_db)
{
    const struct spectrogram *spectrogram = mask->spectrogram;
    float limit = exp2f(level_db / DB_PER_DOUBLING);
    size_t end = size_min((size_t)(high_hz / spectrogram->bin_hz) + 1, spectrogram->high_bin);
    for (size_t bin = size_max((size_t)(low_hz / spectrogram->bin_hz) + 1, spectrogram->low_bin);
         bin < end; bin++)
        if (limit >= larger(mask->limits[bin], noise_floor[bin])) {
            mask->limits[bin] = limit;
            mask->held_columns[bin] = HELD_COLUMNS;
            mask->expects_any = true;
        }
}

VECTORISED bool leak_mask_mark(struct leak_mask *mask, const float *noise_floor, uint64_t column)
{
    *marking_of(mask, column) = MARKED_NOTHING;
    if (!mask->expects_any)
        return false;
    const float *power = spectrogram_column(mask->spectrogram, column).power;
    float *limits = mask->limits, *held_columns = mask->held_columns, *ringing = mask->ringing;
    uint8_t *cells = cells_of(mask, column);
    int n_expected = 0, n_audible = 0;
    size_t end = mask->spectrogram->high_bin;
#pragma omp simd reduction(+ : n_expected, n_audible)
    for (size_t bin = mask->spectrogram->low_bin; bin < end; bin++) {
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
        n_expected += limit > noise_floor[bin];
    }
    mask->expects_any = n_expected;
    *marking_of(mask, column) = n_audible ? MARKED_SOUND : MARKED_NOISE;
    return n_audible;
}

void leak_mask_forget_expected(struct leak_mask *mask)
{
    memset(mask->limits, 0, mask->spectrogram->n_bins * sizeof *mask->limits);
}

void leak_mask_clear(struct leak_mask *mask, uint64_t column)
{
    *marking_of(mask, column) = MARKED_NOTHING;
}

bool leak_mask_covers(const struct leak_mask *mask, uint64_t column, size_t bin)
{
    return *marking_of(mask, column) != MARKED_NOTHING && cells_of(mask, column)[bin];
}

bool leak_mask_is_audible(const struct leak_mask *mask, uint64_t column)
{
    return *marking_of(mask, column) == MARKED_SOUND;
}

VECTORISED const float *leak_mask_background(struct leak_mask *mask, const float *background,
                                             uint64_t column)
{
    if (*marking_of(mask, column) == MARKED_NOTHING)
        return background;
    const float *power = spectrogram_column(mask->spectrogram, column).power;
    const uint8_t *cells = cells_of(mask, column);
    float *restrict raised = mask->background;
    size_t n_bins = mask->spectrogram->n_bins;
    for (size_t bin = 0; bin < n_bins; bin++)
        raised[bin] = larger(background[bin], (float)cells[bin] * power[bin]);
    return raised;
}
