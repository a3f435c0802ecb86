#include "core/signal/floor.h"

#include "core/memory.h"
#include "core/numbers.h"

#include <stdlib.h>

enum {
    RECENT_BLOCKS = 32,
    PEAK_REACH_BINS = 24,
};
static const double block_ms = 16;
/* Far below the noise of any converter; keeps ratios finite in digital silence. */
static const float least_power = 1e-22F;
/* In a block. Just after a step in gain the estimate rests on a block or two and is ragged, and
 * its dips would pass for whistles. */
static const float most_change = 1.3F;

struct floor {
    const struct spectrogram *spectrogram;
    size_t block_columns;
    float *power;
    float *recent; /* RECENT_BLOCKS mean spectra */
    size_t oldest_block;
    float *sum; /* of the block being gathered */
    size_t n_summed;
    float *kept_sum, *kept_count, *before; /* scratch */
};

struct floor *floor_create(const struct spectrogram *spectrogram)
{
    struct floor *floor = NEW(struct floor);
    size_t n_bins = spectrogram->n_bins;
    floor->spectrogram = spectrogram;
    floor->block_columns = spectrogram_columns_in(spectrogram, block_ms);
    floor->power = NEW_ROWS(n_bins);
    floor->recent = NEW_ROWS(RECENT_BLOCKS * n_bins);
    floor->sum = NEW_ROWS(n_bins);
    floor->kept_sum = NEW_ROWS(n_bins);
    floor->kept_count = NEW_ROWS(n_bins);
    floor->before = NEW_ROWS(n_bins);
    return floor;
}

void floor_destroy(struct floor *floor)
{
    if (!floor)
        return;
    free(floor->power);
    free(floor->recent);
    free(floor->sum);
    free(floor->kept_sum);
    free(floor->kept_count);
    free(floor->before);
    free(floor);
}

/* Replaces each bin's estimate by the mean of the blocks below `limit` times it. */
VECTORISED static void average_below(struct floor *floor, const float *blocks, size_t n_blocks,
                                     float limit)
{
    size_t n_bins = floor->spectrogram->n_bins;
    float *restrict power = floor->power;
    float *restrict sum = memset(floor->kept_sum, 0, n_bins * sizeof(float));
    float *restrict count = memset(floor->kept_count, 0, n_bins * sizeof(float));
    for (const float *block = blocks; block < blocks + n_blocks * n_bins; block += n_bins)
        for (size_t bin = 0; bin < n_bins; bin++) {
            float kept = block[bin] <= limit * power[bin] ? 1.0F : 0.0F;
            sum[bin] += kept * block[bin];
            count[bin] += kept;
        }
    for (size_t bin = 0; bin < n_bins; bin++)
        power[bin] = larger(sum[bin] / larger(count[bin], 1), least_power);
}

VECTORISED static void estimate(struct floor *floor, const float *blocks, size_t n_blocks)
{
    size_t n_bins = floor->spectrogram->n_bins;
    float *restrict power = memcpy(floor->power, blocks, n_bins * sizeof(float));
    for (const float *block = blocks; block < blocks + n_blocks * n_bins; block += n_bins)
        for (size_t bin = 0; bin < n_bins; bin++)
            power[bin] = smaller(power[bin], block[bin]);
    /* In plain noise the quietest block has about half the mean power. The first pass undoes
     * most of that bias, and the second the rest. */
    average_below(floor, blocks, n_blocks, 4);
    average_below(floor, blocks, n_blocks, 2);
}

/* Returns whether the column completed a block, which it then writes. Digital silence says
 * nothing of the background, and is passed over. */
VECTORISED static bool gather(struct floor *floor, const float *power, size_t block_columns,
                              float *block)
{
    size_t n_bins = floor->spectrogram->n_bins;
    if (power[floor->spectrogram->low_bin] == 0)
        return false;
    for (size_t bin = 0; bin < n_bins; bin++)
        floor->sum[bin] += power[bin];
    if (++floor->n_summed < block_columns)
        return false;
    for (size_t bin = 0; bin < n_bins; bin++) {
        block[bin] = floor->sum[bin] / (float)block_columns;
        floor->sum[bin] = 0;
    }
    floor->n_summed = 0;
    return true;
}

static void drop_partial_block(struct floor *floor)
{
    memset(floor->sum, 0, floor->spectrogram->n_bins * sizeof(float));
    floor->n_summed = 0;
}

static void make_history_match(struct floor *floor)
{
    size_t n_bins = floor->spectrogram->n_bins;
    for (size_t block = 0; block < RECENT_BLOCKS; block++)
        memcpy(floor->recent + block * n_bins, floor->power, n_bins * sizeof(float));
}

void floor_learn(struct floor *floor, struct span span)
{
    size_t n_bins = floor->spectrogram->n_bins;
    size_t block_columns = size_max(1, size_min(floor->block_columns, span_length(span)));
    float *blocks = NEW_ROWS((span_length(span) / block_columns + 1) * n_bins);
    size_t n_blocks = 0;
    drop_partial_block(floor);
    for (uint64_t column = span.first; column < span.end; column++)
        n_blocks += gather(floor, spectrogram_column(floor->spectrogram, column).power,
                           block_columns, blocks + n_blocks * n_bins);
    drop_partial_block(floor);
    estimate(floor, blocks, size_max(n_blocks, 1));
    make_history_match(floor);
    free(blocks);
}

void floor_drop_peaks(struct floor *floor)
{
    size_t n_bins = floor->spectrogram->n_bins;
    const float *peaked = memcpy(floor->kept_sum, floor->power, n_bins * sizeof(float));
    for (size_t bin = 0; bin < n_bins; bin++) {
        float near[2 * PEAK_REACH_BINS + 1];
        size_t first = size_less(bin, PEAK_REACH_BINS);
        size_t count = size_min(bin + PEAK_REACH_BINS + 1, n_bins) - first;
        memcpy(near, peaked + first, count * sizeof *near);
        floor->power[bin] = vector_quantile(near, count, 0.5);
    }
    make_history_match(floor);
}

void floor_add(struct floor *floor, const float *power)
{
    float *oldest = floor->recent + floor->oldest_block * floor->spectrogram->n_bins;
    if (!gather(floor, power, floor->block_columns, oldest))
        return;
    floor->oldest_block = (floor->oldest_block + 1) % RECENT_BLOCKS;
    size_t n_bins = floor->spectrogram->n_bins;
    const float *before = memcpy(floor->before, floor->power, n_bins * sizeof(float));
    estimate(floor, floor->recent, RECENT_BLOCKS);
    for (size_t bin = 0; bin < n_bins; bin++)
        floor->power[bin] = smaller(larger(floor->power[bin], before[bin] / most_change),
                                    before[bin] * most_change);
}

const float *floor_power(const struct floor *floor)
{
    return floor->power;
}

static float median_power(const struct floor *floor, size_t first_bin, size_t end_bin)
{
    size_t count = end_bin - first_bin;
    float *powers = memory_copy(floor->power + first_bin, count, sizeof *powers);
    float median = vector_quantile(powers, count, 0.5);
    free(powers);
    return median;
}

bool floor_band_is_empty(const struct floor *floor)
{
    const struct spectrogram *spectrogram = floor->spectrogram;
    size_t audible_end = size_min((size_t)(12e3 / spectrogram->bin_hz), spectrogram->low_bin);
    if (audible_end < 8)
        return false;
    float audible = median_power(floor, 2, audible_end);
    float band = median_power(floor, spectrogram->low_bin, spectrogram->high_bin);
    /* What rounding to 16 bits leaves in a bin. Any working microphone hisses more. */
    float rounding = 0x1p-30F / 12 * 4 / (float)spectrogram->window_frames;
    return band < 1e-6F * audible || (band < 4 * rounding && band < 0.01F * audible);
}
