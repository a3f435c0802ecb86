/* What the parts of crosstalk.h share: this microphone's latest sound, and the way in which a
 * neighbour's reaches it. */
#pragma once
#include "core/listen/rack.h"
#include "core/numbers.h"

struct hearing {
    const struct spectrogram *spectrogram;
    const float *noise_floor;
    const struct peak_log *log;
    int64_t first_logged; /* the number in that log of column 0 */
    double origin_s;      /* the time of column 0 */
};

static inline double hearing_time_s(const struct hearing *hearing, uint64_t column)
{
    return hearing->origin_s + (double)column * hearing->spectrogram->hop_ms / 1e3;
}

/* May lie outside what is kept. */
static inline int64_t hearing_column_at(const struct hearing *hearing, double time_s)
{
    return (int64_t)floor((time_s - hearing->origin_s) * 1e3 / hearing->spectrogram->hop_ms + 0.5);
}

static inline bool hearing_keeps(const struct hearing *hearing, int64_t column)
{
    const struct spectrogram *spectrogram = hearing->spectrogram;
    return column >= (int64_t)spectrogram_oldest_column(spectrogram) &&
           column < (int64_t)spectrogram->n_columns;
}

/* 0 for a pitch outside the band, or at its edge. */
static inline size_t hearing_bin(const struct hearing *hearing, float hz)
{
    const struct spectrogram *spectrogram = hearing->spectrogram;
    size_t bin = (size_t)(hz / (float)spectrogram->bin_hz + 0.5F);
    return bin > spectrogram->low_bin &&
                   bin + 2 < size_min(spectrogram->high_bin + 1, spectrogram->n_bins)
               ? bin
               : 0;
}

static inline float hearing_level_db(const struct hearing *hearing, uint64_t column, size_t bin)
{
    return DB_PER_DOUBLING *
           quick_log2(1e-30F +
                      ridge_power(spectrogram_column(hearing->spectrogram, column).power, bin));
}

static inline float hearing_floor_db(const struct hearing *hearing, size_t bin)
{
    return DB_PER_DOUBLING * quick_log2(ridge_power(hearing->noise_floor, bin));
}

/* How a neighbour's sound arrives here. */
struct coupling {
    const struct microphone *from;
    double lag_s;   /* by the two clocks, so it may be negative */
    float level_db; /* here, less there */
    /* How much louder it is there: the mean of the differences in level and in SNR. The first is
     * wrong if the gains differ, and the second if the noise does. */
    float louder_db;
};
