/* One microphone's latest sound, on the clock that its rack shares. */
#pragma once
#include "core/listen/rack.h"

struct recent_sound {
    const struct spectrogram *spectrogram;
    const struct spectrogram *cleaned; /* The same, less the leaks that have been masked. */
    const float *noise_floor;
    const struct peak_log *log;
    int64_t first_logged; /* The number that column 0 has in the log. */
    double origin_s;      /* The time of column 0. */
};

static inline double recent_time_s(const struct recent_sound *sound, uint64_t column)
{
    return sound->origin_s + (double)column * sound->spectrogram->hop_ms / 1e3;
}

/* Returns the bin of this pitch, or 0 if that lies outside the band or at its edge. */
static inline size_t recent_bin(const struct recent_sound *sound, float hz)
{
    const struct spectrogram *spectrogram = sound->spectrogram;
    size_t bin = (size_t)(hz / (float)spectrogram->bin_hz + 0.5F);
    return bin > spectrogram->low_bin &&
                   bin + 2 < size_min(spectrogram->high_bin + 1, spectrogram->n_bins)
               ? bin
               : 0;
}

/* Both levels are those of a bin and the two beside it, as the level of a logged peak is. */
static inline float recent_level_db(const struct recent_sound *sound, uint64_t column, size_t bin)
{
    const float *power = spectrogram_column(sound->spectrogram, column).power;
    return DB_PER_DOUBLING * quick_log2(1e-30F + ridge_power(power, bin));
}

static inline float recent_floor_db(const struct recent_sound *sound, size_t bin)
{
    return DB_PER_DOUBLING * quick_log2(ridge_power(sound->noise_floor, bin));
}

/* How a neighbour's sound arrives at this microphone. */
struct coupling {
    const struct microphone *from;
    double lag_s;   /* It may be negative, since the two clocks differ. */
    float level_db; /* The level here, less the level there. */
    /* How much louder the sound is there: the mean of the differences in level and in SNR. The
     * first alone misleads if the gains differ, and the second alone if the noise does. */
    float louder_db;
};

/* Returns the column of the neighbour's log whose sound arrives in this column. */
static inline int64_t coupled_column(const struct recent_sound *sound,
                                     const struct coupling *coupling, struct log_clock clock,
                                     uint64_t column)
{
    return log_column_at(clock, recent_time_s(sound, column) - coupling->lag_s);
}
