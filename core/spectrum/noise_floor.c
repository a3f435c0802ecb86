#include "core/spectrum/noise_floor.h"

#include "core/memory.h"
#include "core/numbers.h"

#include <stdlib.h>

enum {
    RECENT_BLOCKS = 32,
    RUN_BINS = 32,        /* bins averaged at once; arrays are padded by this many */
    PEAK_REACH_BINS = 24, /* half the width of the median filter */
    MIN_AUDIBLE_BINS = 8, /* fewer bins below the band are too few to compare the band with */
    FADE_REACH_BLOCKS = 4,
    MIN_MARGIN_BLOCKS = 4,
};
static const double block_ms = 16;
/* Far below the noise of any converter; keeps ratios finite in digital silence. */
static const float min_power = 1e-22F;
/* The floor's power changes by at most this ratio in a block. Just after a step in gain the
 * estimate rests on a block or two and is noisy, and its dips would be detected as whistles. */
static const float max_change_per_block = 1.3F;
/* Blocks above these multiples of the estimate so far are trimmed. */
static const float first_trim_ratio = 4;
static const float second_trim_ratio = 2;

/* The levels of blocks of plain noise differ by about the first of these, or by the second if the
 * blocks are short. A syllable is louder than the quietest block by at least the third. */
static const float level_tolerance_db = 0.1F;
static const float margin_tolerance_db = 2.5F;
static const float min_margin_depth_db = 6;
static const double hiss_quantile = 0.25;

/* The band is empty if its power is under empty_band_share of the power below audible_high_hz, or
 * under quantised_band_share of that and also near the quantisation noise. */
static const double audible_high_hz = 12e3;
static const float empty_band_share = 1e-6F;
static const float quantised_band_share = 0.01F;
static const float quantisation_margin = 4;

struct noise_floor {
    const struct spectrogram *spectrogram;
    size_t block_columns, stride;
    float *power;
    float *recent; /* RECENT_BLOCKS mean spectra */
    size_t oldest_block;
    float *sum; /* of the block being gathered */
    size_t n_summed;
    size_t n_fading; /* columns yet to come that belong to a fade-in */
    float *scratch;
};

struct noise_floor *noise_floor_create(const struct spectrogram *spectrogram, size_t stride)
{
    struct noise_floor *noise_floor = NEW(struct noise_floor);
    size_t n_bins = spectrogram->n_bins;
    noise_floor->spectrogram = spectrogram;
    noise_floor->stride = stride;
    noise_floor->block_columns = spectrogram_columns_in(spectrogram, block_ms);
    noise_floor->power = NEW_ROWS(n_bins + RUN_BINS);
    noise_floor->recent = NEW_ROWS(RECENT_BLOCKS * n_bins + RUN_BINS);
    noise_floor->sum = NEW_ROWS(n_bins);
    noise_floor->scratch = NEW_ROWS(n_bins);
    return noise_floor;
}

void noise_floor_destroy(struct noise_floor *noise_floor)
{
    if (!noise_floor)
        return;
    free(noise_floor->power);
    free(noise_floor->recent);
    free(noise_floor->sum);
    free(noise_floor->scratch);
    free(noise_floor);
}

/* Replaces the estimates of a run of bins by the mean of the blocks below `limit` times them. */
static inline void average_below(float *power, const float *blocks, size_t n_blocks, size_t n_bins,
                                 float limit)
{
    float sum[RUN_BINS] = {0};
    int32_t count[RUN_BINS] = {0};
    for (const float *block = blocks; block < blocks + n_blocks * n_bins; block += n_bins)
#pragma omp simd
        for (size_t bin = 0; bin < RUN_BINS; bin++) {
            /* A bit mask drops the loud blocks, since a condition compiles to slower code. */
            int32_t kept = -(int32_t)(block[bin] <= limit * power[bin]);
            union {
                float value;
                int32_t bits;
            } own = {block[bin]};
            own.bits &= kept;
            sum[bin] += own.value;
            count[bin] -= kept;
        }
#pragma omp simd
    for (size_t bin = 0; bin < RUN_BINS; bin++)
        power[bin] = sum[bin] / (float)(count[bin] + !count[bin]) + min_power;
}

/* The quietest of many blocks may be a dropout, from which the estimate would never recover. This
 * is the level that the quietest of RECENT_BLOCKS usually has. */
static float low_quantile(const float *powers, size_t n_blocks, size_t stride)
{
    float *own = NEW_ARRAY(float, n_blocks);
    for (size_t block = 0; block < n_blocks; block++)
        own[block] = powers[block * stride];
    float low = vector_quantile(own, n_blocks, 1.0 / RECENT_BLOCKS);
    free(own);
    return low;
}

/* Works through RUN_BINS bins at a time, so that their estimates stay in registers. */
VECTORISED static void estimate_trimmed_mean(struct noise_floor *noise_floor, const float *blocks,
                                             size_t n_blocks)
{
    size_t n_bins = noise_floor->spectrogram->n_bins;
    for (size_t first = 0; first < n_bins; first += RUN_BINS) {
        float power[RUN_BINS];
        memcpy(power, blocks + first, sizeof power);
        for (size_t block = 1; block < n_blocks; block++)
#pragma omp simd
            for (size_t bin = 0; bin < RUN_BINS; bin++)
                power[bin] = smaller(power[bin], blocks[block * n_bins + first + bin]);
        for (size_t bin = 0; bin < RUN_BINS && n_blocks > RECENT_BLOCKS; bin++)
            power[bin] =
                larger(power[bin], low_quantile(blocks + first + bin, n_blocks, n_bins) / 2);
        /* In plain noise the quietest block has about half the mean power. The first pass undoes
         * most of that bias, and the second the rest. */
        average_below(power, blocks + first, n_blocks, n_bins, first_trim_ratio);
        average_below(power, blocks + first, n_blocks, n_bins, second_trim_ratio);
        memcpy(noise_floor->power + first, power, sizeof power);
    }
}

/* Adds a column to the running sum. If that completes a block, writes its mean spectrum to `block`
 * and returns true. Digital silence says nothing of the background, and is skipped. */
VECTORISED static bool add_to_block(struct noise_floor *noise_floor, uint64_t column,
                                    size_t block_columns, float *block)
{
    size_t n_bins = noise_floor->spectrogram->n_bins;
    const float *power = spectrogram_column(noise_floor->spectrogram, column).power;
    if (spectrogram_is_silent(noise_floor->spectrogram, column))
        return false;
    for (size_t bin = 0; bin < n_bins; bin++)
        noise_floor->sum[bin] += power[bin];
    if (++noise_floor->n_summed < block_columns)
        return false;
    for (size_t bin = 0; bin < n_bins; bin++) {
        block[bin] = noise_floor->sum[bin] / (float)block_columns;
        noise_floor->sum[bin] = 0;
    }
    noise_floor->n_summed = 0;
    return true;
}

static void drop_partial_block(struct noise_floor *noise_floor)
{
    memset(noise_floor->sum, 0, noise_floor->spectrogram->n_bins * sizeof(float));
    noise_floor->n_summed = 0;
}

static void fill_history(struct noise_floor *noise_floor)
{
    size_t n_bins = noise_floor->spectrogram->n_bins;
    for (size_t block = 0; block < RECENT_BLOCKS; block++)
        memcpy(noise_floor->recent + block * n_bins, noise_floor->power, n_bins * sizeof(float));
}

/* Each block's mean spectrum, and its level: the band's mean in dB, which whistles hardly move. */
struct blocks {
    float *spectra, *levels_db;
    size_t n;
};

static struct blocks gather_blocks(struct noise_floor *noise_floor, struct span span,
                                   size_t block_columns)
{
    const struct spectrogram *spectrogram = noise_floor->spectrogram;
    block_columns = size_max(1, size_min(block_columns, span_length(span)));
    size_t capacity = span_length(span) / block_columns + 1;
    struct blocks blocks = {.spectra = NEW_ROWS(capacity * spectrogram->n_bins + RUN_BINS),
                            .levels_db = NEW_ARRAY(float, capacity)};
    drop_partial_block(noise_floor);
    for (uint64_t column = span.first; column < span.end; column++) {
        float *spectrum = blocks.spectra + blocks.n * spectrogram->n_bins;
        if (!add_to_block(noise_floor, column, block_columns, spectrum))
            continue;
        float sum = 0;
        for (size_t bin = spectrogram->low_bin; bin < spectrogram->high_bin; bin++)
            sum += quick_log2(spectrum[bin] + min_power);
        blocks.levels_db[blocks.n++] =
            DB_PER_DOUBLING * sum / (float)(spectrogram->high_bin - spectrogram->low_bin);
    }
    drop_partial_block(noise_floor);
    return blocks;
}

/* Sets the floor from the blocks from index `first` on, and frees all the blocks. */
static void learn_from(struct noise_floor *noise_floor, struct blocks blocks, size_t first)
{
    estimate_trimmed_mean(noise_floor, blocks.spectra + first * noise_floor->spectrogram->n_bins,
                          size_max(blocks.n - first, 1));
    fill_history(noise_floor);
    free(blocks.spectra);
    free(blocks.levels_db);
}

void noise_floor_learn(struct noise_floor *noise_floor, struct span span)
{
    learn_from(noise_floor, gather_blocks(noise_floor, span, noise_floor->block_columns), 0);
}

/* Counts the blocks of a fade-in: leading blocks that are each quieter than every block from a
 * little later on. A quiet start before unbroken song is level, and so does not count. */
static size_t count_fading_blocks(struct blocks blocks)
{
    size_t count = 0;
    for (; count + 2 * (size_t)FADE_REACH_BLOCKS < blocks.n; count++)
        for (size_t later = count + FADE_REACH_BLOCKS; later < blocks.n; later++)
            if (blocks.levels_db[later] < blocks.levels_db[count] + level_tolerance_db)
                return count;
    return 0; /* if the whole span rises, skipping the fade would leave nothing to learn from */
}

/* Whether a clip of song has a quiet part: several blocks of one level, well below the loudest. */
static bool has_margin(struct blocks blocks)
{
    if (blocks.n < MIN_MARGIN_BLOCKS)
        return false;
    vector_sort(blocks.levels_db, blocks.n);
    return blocks.levels_db[MIN_MARGIN_BLOCKS - 1] < blocks.levels_db[0] + margin_tolerance_db &&
           blocks.levels_db[blocks.n - 1] > blocks.levels_db[0] + min_margin_depth_db;
}

/* Makes the floor flat, for a clip that one syllable fills. With no quiet moment to learn from, the
 * quietest frequencies are the best estimate of the hiss. */
static void flatten(struct noise_floor *noise_floor)
{
    const struct spectrogram *spectrogram = noise_floor->spectrogram;
    size_t n_bins = spectrogram->window_frames / 2;
    float *sorted = memcpy(noise_floor->scratch, noise_floor->power, n_bins * sizeof(float));
    float hiss = vector_quantile(sorted, n_bins, hiss_quantile);
    for (size_t bin = spectrogram->low_bin; bin < spectrogram->n_bins; bin++)
        noise_floor->power[bin] = hiss;
    fill_history(noise_floor);
}

/* Median-filters the floor across frequency, or a whistle that fills a clip would be part of it. */
static void drop_peaks(struct noise_floor *noise_floor)
{
    size_t n_bins = noise_floor->spectrogram->n_bins;
    const float *peaked = memcpy(noise_floor->scratch, noise_floor->power, n_bins * sizeof(float));
    for (size_t bin = 0; bin < n_bins; bin++) {
        float near[2 * PEAK_REACH_BINS + 1];
        size_t first = size_less(bin, PEAK_REACH_BINS);
        size_t count = size_min(bin + PEAK_REACH_BINS + 1, n_bins) - first;
        memcpy(near, peaked + first, count * sizeof *near);
        noise_floor->power[bin] = vector_quantile(near, count, 0.5);
    }
    fill_history(noise_floor);
}

void noise_floor_learn_first(struct noise_floor *noise_floor, struct span span, enum call_kind kind,
                             size_t max_call_columns)
{
    bool is_clip = span_length(span) < max_call_columns / 2;
    if (is_clip && kind == CALL_SONG) {
        struct blocks blocks = gather_blocks(noise_floor, span, noise_floor->block_columns / 3);
        if (has_margin(blocks)) {
            free(blocks.spectra);
            free(blocks.levels_db);
            noise_floor_learn(noise_floor, span);
        } else {
            learn_from(noise_floor, blocks, 0);
            flatten(noise_floor);
        }
        return;
    }
    struct blocks blocks = gather_blocks(noise_floor, span, noise_floor->block_columns);
    bool is_sparse = blocks.n * noise_floor->block_columns < max_call_columns / 2;
    size_t n_fading_blocks = count_fading_blocks(blocks);
    noise_floor->n_fading = n_fading_blocks * noise_floor->block_columns;
    learn_from(noise_floor, blocks, n_fading_blocks);
    if (is_sparse && kind == CALL_WHISTLE)
        drop_peaks(noise_floor);
}

VECTORISED void noise_floor_add(struct noise_floor *noise_floor, uint64_t column)
{
    if (noise_floor->n_fading) {
        noise_floor->n_fading--;
        return;
    }
    if (!is_on_stride(column, noise_floor->stride))
        return;
    float *oldest =
        noise_floor->recent + noise_floor->oldest_block * noise_floor->spectrogram->n_bins;
    if (!add_to_block(noise_floor, column, noise_floor->block_columns / noise_floor->stride,
                      oldest))
        return;
    noise_floor->oldest_block = (noise_floor->oldest_block + 1) % RECENT_BLOCKS;
    size_t n_bins = noise_floor->spectrogram->n_bins;
    const float *before = memcpy(noise_floor->scratch, noise_floor->power, n_bins * sizeof(float));
    estimate_trimmed_mean(noise_floor, noise_floor->recent, RECENT_BLOCKS);
    for (size_t bin = 0; bin < n_bins; bin++)
        noise_floor->power[bin] =
            smaller(larger(noise_floor->power[bin], before[bin] / max_change_per_block),
                    before[bin] * max_change_per_block);
}

const float *noise_floor_power(const struct noise_floor *noise_floor)
{
    return noise_floor->power;
}

static float median_power(const struct noise_floor *noise_floor, size_t first_bin, size_t end_bin)
{
    size_t count = end_bin - first_bin;
    float *powers = memory_copy(noise_floor->power + first_bin, count, sizeof *powers);
    float median = vector_quantile(powers, count, 0.5);
    free(powers);
    return median;
}

bool noise_floor_band_is_empty(const struct noise_floor *noise_floor)
{
    const struct spectrogram *spectrogram = noise_floor->spectrogram;
    size_t audible_end =
        size_min((size_t)(audible_high_hz / spectrogram->bin_hz), spectrogram->low_bin);
    if (audible_end < MIN_AUDIBLE_BINS)
        return false;
    float audible = median_power(noise_floor, 2, audible_end);
    float band = median_power(noise_floor, spectrogram->low_bin, spectrogram->high_bin);
    /* The quantisation noise of 16 bits in one bin. Any working microphone hisses more. */
    float quantisation = 0x1p-30F / 12 * 4 / (float)spectrogram->window_frames;
    return band < empty_band_share * audible ||
           (band < quantisation_margin * quantisation && band < quantised_band_share * audible);
}
