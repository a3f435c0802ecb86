#include "core/spectrum/broadband.h"

#include "core/memory.h"
#include "core/numbers.h"

#include <stdlib.h>

enum {
    GROUP = SPECTROGRAM_BIN_GROUP, /* about 4 kHz */
    /* A group is compared with those from 12 to 35 kHz away. Nearer ones may hold the same call,
     * which can be a hiss 20 kHz wide. */
    NEAREST_GROUP = 3,
    FARTHEST_GROUP = 9,
};

/* Levels are log2 of power over the noise floor. */
static const float log_bias = 0.17F;      /* cancels the mean log2 of a group of plain noise */
static const float column_weight = 0.25F; /* of the newest column, in the moving average */
static const float min_group_snr = 0.01F; /* keeps the logarithm finite in digital silence */
/* One column's estimate is rough, so it counts only where it is well above the smoothed one. */
static const float single_column_margin = 0.5F;
static const float smoothed_margin = 0.1F;

/* The mean level of the groups on one side of each group. */
struct side {
    float *share; /* 1 / the number of groups, which falls near the ends of the spectrum */
    float *smoothed;
};

struct broadband {
    size_t n_bins, n_groups;
    size_t end_group; /* only groups 1 up to this count: the first holds any DC offset */
    float smoothing;
    float *whitened;
    float *padded_level;
    float *excess; /* each group's factor over the noise floor, followed by their reciprocals */
    struct side below, above;
};

static struct side side_create(const struct broadband *self, long direction)
{
    struct side side = {NEW_ROWS(self->n_groups), NEW_ROWS(self->n_groups)};
    for (long group = 0; group < (long)self->n_groups; group++) {
        float count = 0;
        for (long step = NEAREST_GROUP; step <= FARTHEST_GROUP; step++) {
            long other = group + direction * step;
            count += other >= 1 && other < (long)self->end_group ? 1.0F : 0.0F;
        }
        side.share[group] = 1 / larger(count, 2);
    }
    return side;
}

struct broadband *broadband_create(const struct spectrogram *spectrogram, enum call_kind kind,
                                   size_t stride)
{
    if (kind == CALL_SONG)
        return NULL;
    struct broadband *self = NEW(struct broadband);
    self->n_bins = spectrogram->n_bins;
    self->n_groups = spectrogram->n_bins / GROUP;
    self->end_group = spectrogram->window_frames / 2 / GROUP;
    self->smoothing = weight_over_steps(column_weight, stride);
    self->whitened = NEW_ROWS(self->n_bins + 5 * (size_t)GROUP);
    self->padded_level = NEW_ROWS(FARTHEST_GROUP + self->n_groups + FARTHEST_GROUP);
    self->excess = NEW_ROWS(2 * self->n_groups + 4);
    self->below = side_create(self, -1);
    self->above = side_create(self, 1);
    return self;
}

void broadband_destroy(struct broadband *broadband)
{
    if (!broadband)
        return;
    free(broadband->whitened);
    free(broadband->padded_level);
    free(broadband->excess);
    free(broadband->below.share);
    free(broadband->below.smoothed);
    free(broadband->above.share);
    free(broadband->above.smoothed);
    free(broadband);
}

void broadband_reset(struct broadband *broadband)
{
    if (!broadband)
        return;
    memset(broadband->below.smoothed, 0, broadband->n_groups * sizeof(float));
    memset(broadband->above.smoothed, 0, broadband->n_groups * sizeof(float));
}

/* Adds adjacent pairs of values with shuffles, since compilers vectorise such sums poorly. */
static inline quad add_pairs(quad a, quad b)
{
    return __builtin_shufflevector(a, b, 0, 2, 4, 6) + __builtin_shufflevector(a, b, 1, 3, 5, 7);
}

/* The mean within a group is arithmetic, so that the close harmonics of a squeak count in full.
 * Across groups it is geometric, so that a whistle in one of them counts for little. */
VECTORISED static void find_levels(struct broadband *self, const float *noise_floor,
                                   const float *power)
{
    float *restrict whitened = self->whitened;
    float *restrict level = self->padded_level + FARTHEST_GROUP;
#pragma omp simd
    for (size_t bin = 0; bin < self->n_bins; bin++)
        whitened[bin] = power[bin] / noise_floor[bin];
    float *sums = self->excess;
    size_t end_group = self->end_group;
    for (size_t group = 0; group < end_group; group += 4) {
        const quad *bins = (const quad *)(whitened + group * GROUP);
        *(quad *)(sums + group) = add_pairs(add_pairs(bins[0] + bins[1], bins[2] + bins[3]),
                                            add_pairs(bins[4] + bins[5], bins[6] + bins[7]));
    }
#pragma omp simd
    for (size_t group = 0; group < end_group; group++)
        level[group] = quick_log2(sums[group] / GROUP + min_group_snr) + log_bias;
    level[0] = 0;
}

/* Each group's noise is taken from the louder of its two sides ("greatest of" CFAR). Otherwise
 * noise that falls off with frequency would pass for a peak. */
VECTORISED float *broadband_estimate(struct broadband *self, const float *noise_floor,
                                     struct column column)
{
    find_levels(self, noise_floor, column.power);
    const float *level = self->padded_level + FARTHEST_GROUP;
    struct side below = self->below;
    struct side above = self->above;
    float *excess = self->excess;
    float *shares = excess + self->n_groups;
    size_t n_groups = self->n_groups;
    float smoothing = self->smoothing;
#pragma omp simd
    for (size_t group = 0; group < n_groups; group++) {
        float lower = 0;
        float upper = 0;
#pragma GCC unroll 8
        for (int step = NEAREST_GROUP; step <= FARTHEST_GROUP; step++) {
            lower += (level - step)[group];
            upper += (level + step)[group];
        }
        lower *= below.share[group];
        upper *= above.share[group];
        below.smoothed[group] += smoothing * (lower - below.smoothed[group]);
        above.smoothed[group] += smoothing * (upper - above.smoothed[group]);
        float now = larger(lower, upper) - single_column_margin;
        float smoothed = larger(below.smoothed[group], above.smoothed[group]) - smoothed_margin;
        excess[group] = quick_exp2(positive_part(larger(now, smoothed)));
        shares[group] = 1 / excess[group];
    }
    float *snr = self->whitened;
    for (size_t group = 0; group < n_groups; group++) {
        float factor = excess[group], share = shares[group];
#pragma omp simd
        for (size_t bin = 0; bin < GROUP; bin++) {
            column.noise[group * GROUP + bin] = factor * noise_floor[group * GROUP + bin];
            snr[group * GROUP + bin] *= share;
        }
    }
    return snr;
}

void column_set_noise(const struct spectrogram *spectrogram, uint64_t column,
                      const float *background, struct broadband *broadband)
{
    struct column cells = spectrogram_column_with_own_noise(spectrogram, column);
    if (broadband)
        broadband_estimate(broadband, background, cells);
    else
        memcpy(cells.noise, background, spectrogram->n_bins * sizeof *background);
}
