#include "core/detect/line_means.h"

#include "core/memory.h"
#include "core/numbers.h"
#include "core/spectrum/broadband.h"

#include <assert.h>
#include <stdlib.h>

enum {
    MAX_SLOPE = 4, /* It is in bins per column, each of which is about 1 kHz/ms. */
    N_SLOPES = 2 * MAX_SLOPE + 1,
    MARGIN_BINS = 32,  /* The widest vector holds so many means. */
    FULL_LINE = 32000, /* This is the fixed-point value of a line whose mean is max_snr. */
};

/* Tracing an onset back stops below this share of its SNR: the rest is the last call's echo. */
static const float min_lead_share = 0.01F;

/* Rows cover the band, with a margin on both sides. */
struct line_means {
    const struct spectrogram *spectrogram;
    struct tuning tuning;
    struct broadband *broadband;
    size_t stride, n_bins, row_bins;
    size_t n_line_bins; /* This is n_bins, rounded up to whole vectors. */
    size_t snr_mask;    /* The rows of `snr` are one more than this, and a power of two. */
    uint64_t n_added;
    float sensitivity, line_scale, smoothing;
    float *snr, *eligible;
    float *is_in_band; /* It has 1 or 0 for each bin, since a condition would split the loop. */
    /* The means are in 16-bit fixed point, so a vector holds twice as many as of floats. There is a
     * row for each slope, for the latest column and for the one before. */
    int16_t *lines;
    int16_t *best_line; /* It has the highest mean of any line through each bin. */
};

static float *snr_row(const struct line_means *self, size_t n_back)
{
    return self->snr + ((self->n_added - n_back) & self->snr_mask) * self->row_bins + MARGIN_BINS;
}

static int16_t *line_row(const struct line_means *self, size_t n_back, int slope)
{
    size_t row = (self->n_added - n_back) % 2 * N_SLOPES + (size_t)(slope + MAX_SLOPE);
    return self->lines + row * self->row_bins + MARGIN_BINS;
}

struct line_means *line_means_create(const struct spectrogram *spectrogram,
                                     const struct detector_config *config, size_t stride)
{
    assert(stride * MAX_SLOPE <= MARGIN_BINS);
    struct line_means *self = NEW(struct line_means);
    self->spectrogram = spectrogram;
    self->tuning = *config->tuning;
    self->broadband = broadband_create(spectrogram, CALL_WHISTLE, stride);
    self->stride = stride;
    self->n_bins = spectrogram->high_bin - spectrogram->low_bin;
    self->n_line_bins = round_up(self->n_bins, MARGIN_BINS);
    self->row_bins = MARGIN_BINS + self->n_line_bins + MARGIN_BINS;
    /* Only consecutive columns are traced back. */
    self->snr_mask = stride == 1 ? MAX_LEAD_COLUMNS - 1 : 0;
    self->sensitivity = (float)db_to_power(-config->threshold_db);
    self->line_scale = FULL_LINE / self->tuning.max_snr;
    self->smoothing = weight_over_steps(self->tuning.line_smoothing, stride);

    self->snr = NEW_ROWS(self->row_bins * (self->snr_mask + 1));
    self->eligible = NEW_ROWS(self->n_bins);
    self->is_in_band = NEW_ROWS(self->n_line_bins);
    for (size_t bin = 0; bin < self->n_bins; bin++)
        self->is_in_band[bin] = 1;
    self->lines = memory_aligned(self->row_bins * 2 * N_SLOPES * sizeof *self->lines);
    self->best_line = memory_aligned(self->n_line_bins * sizeof *self->best_line);
    line_means_reset(self);
    return self;
}

void line_means_destroy(struct line_means *means)
{
    if (!means)
        return;
    broadband_destroy(means->broadband);
    free(means->snr);
    free(means->eligible);
    free(means->is_in_band);
    free(means->lines);
    free(means->best_line);
    free(means);
}

VECTORISED void line_means_reset(struct line_means *means)
{
    broadband_reset(means->broadband);
    float *snr = means->snr;
    for (size_t i = 0, n = means->row_bins * (means->snr_mask + 1); i < n; i++)
        snr[i] = 1;
    int16_t *lines = means->lines, plain = (int16_t)means->line_scale;
    for (size_t i = 0, n = means->row_bins * 2 * N_SLOPES; i < n; i++)
        lines[i] = plain;
    means->n_added = 0;
}

/* Stores the column's SNR, smoothed across five bins, which is about a moving ridge's width. Leaves
 * in best_line what each bin adds to the lines through it. */
VECTORISED static void find_snr(struct line_means *self, const float *raw)
{
    float *snr = snr_row(self, 0);
    int16_t *added = self->best_line;
    size_t n_bins = self->n_line_bins / MARGIN_BINS * MARGIN_BINS;
    float sensitivity = self->sensitivity, max_snr = self->tuning.max_snr;
    float own = 0.3125F * sensitivity, near = 0.25F * sensitivity, far = 0.09375F * sensitivity;
    float weight = self->smoothing * self->line_scale;
    const float *is_in_band = self->is_in_band;
#pragma omp simd
    for (size_t bin = 0; bin < n_bins; bin++) {
        float smoothed = own * raw[bin] + near * ((raw - 1)[bin] + (raw + 1)[bin]) +
                         far * ((raw - 2)[bin] + (raw + 2)[bin]);
        snr[bin] = is_in_band[bin] * smoothed + (1 - is_in_band[bin]);
        /* The 1 makes up for the rounding down of both terms of a mean. */
        added[bin] = (int16_t)(int32_t)(weight * smaller(snr[bin], max_snr) + 1);
    }
}

/* Adds the column to the moving mean of every line. Returns the highest. */
VECTORISED static int16_t extend_lines(struct line_means *self)
{
    const int16_t *before = line_row(self, 1, 0);
    int16_t *after = line_row(self, 0, 0);
    long row_bins = (long)self->row_bins, stride = (long)self->stride;
    int16_t *best_line = self->best_line;
    size_t n_bins = self->n_line_bins / MARGIN_BINS * MARGIN_BINS; /* No loop then has a tail. */
    uint16_t kept = (uint16_t)((1 - self->smoothing) * 0x10000);
    int16_t highest = 0;
#pragma omp simd reduction(max : highest)
    for (size_t bin = 0; bin < n_bins; bin++) {
        int16_t added = best_line[bin];
        int16_t best = 0;
#pragma GCC unroll 9
        for (long slope = -MAX_SLOPE; slope <= MAX_SLOPE; slope++) {
            uint32_t earlier = (uint16_t)(before + slope * (row_bins - stride))[bin];
            int16_t line = (int16_t)((int16_t)(earlier * kept >> 16) + added);
            (after + slope * row_bins)[bin] = line;
            best = (int16_t)(line > best ? line : best);
        }
        best_line[bin] = best;
        highest = (int16_t)(best > highest ? best : highest);
    }
    return highest;
}

static int16_t as_line(const struct line_means *self, float snr)
{
    return (int16_t)(snr * self->line_scale + 0.5F);
}

bool line_means_add(struct line_means *means, const float *background, uint64_t column,
                    float min_snr)
{
    const struct spectrogram *spectrogram = means->spectrogram;
    struct column cells = means->stride == 1
                              ? spectrogram_column_with_own_noise(spectrogram, column)
                              : spectrogram_column(spectrogram, column);
    float *raw = broadband_estimate(means->broadband, background, cells) + spectrogram->low_bin;
    raw[-2] = raw[-1] = raw[means->n_bins] = raw[means->n_bins + 1] = 1 / means->sensitivity;
    means->n_added++;
    find_snr(means, raw);
    return extend_lines(means) >= as_line(means, min_snr);
}

VECTORISED struct ridge line_means_ridge(struct line_means *means, float min_snr)
{
    const float *snr = snr_row(means, 0);
    float *eligible = means->eligible;
    const int16_t *best_line = means->best_line;
    int32_t min = as_line(means, min_snr);
#pragma omp simd
    for (size_t bin = 0; bin < means->n_bins; bin++)
        eligible[bin] = snr[bin] * (best_line[bin] >= min ? 1.0F : 0.0F);
    size_t bin = vector_peak(eligible, means->n_bins);
    return (struct ridge){bin, eligible[bin], (float)best_line[bin] / means->line_scale};
}

size_t line_means_lead_columns(const struct line_means *means, size_t bin)
{
    assert(means->stride == 1);
    int slope = 0;
    for (int other = -MAX_SLOPE; other <= MAX_SLOPE; other++)
        if (line_row(means, 0, other)[bin] > line_row(means, 0, slope)[bin])
            slope = other;

    size_t lead = 0;
    float gain = 0;
    for (size_t back = 1; back < size_min(MAX_LEAD_COLUMNS, means->n_added); back++) {
        long place = (long)bin - (long)back * slope;
        if (place < 0 || place >= (long)means->n_bins)
            break;
        const float *near = snr_row(means, back) + place;
        float snr = larger(near[0], larger(near[-1], near[1]));
        if (snr < min_lead_share * snr_row(means, 0)[bin])
            break;
        gain += smaller(snr, means->tuning.max_snr) - means->tuning.min_lead_snr;
        if (gain > 0) {
            lead = back;
            gain = 0;
        }
    }
    return lead;
}
