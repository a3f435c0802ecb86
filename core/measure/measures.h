/* The numbers that describe a call. docs/reference/measures.md defines each. */
#pragma once
#include "core/measure/contour.h"

enum measure {
    MEASURE_DURATION_MS,
    MEASURE_INTERVAL_MS, /* since the previous call: NaN until the listener sets it */
    MEASURE_START_HZ,
    MEASURE_END_HZ,
    MEASURE_MIN_HZ,
    MEASURE_MAX_HZ,
    MEASURE_MEAN_HZ,
    MEASURE_MEDIAN_HZ,
    MEASURE_PEAK_HZ,
    MEASURE_BANDWIDTH_HZ,
    MEASURE_SD_HZ,
    MEASURE_SLOPE_HZ_PER_MS,
    MEASURE_SINUOSITY,
    MEASURE_PEAK_DBFS,
    MEASURE_MEAN_DBFS,
    MEASURE_ENERGY_DB,
    MEASURE_DENSITY_DB_PER_HZ,
    MEASURE_SNR_DB,
    MEASURE_TONALITY,
    MEASURE_PURITY,
    MEASURE_WIENER_ENTROPY,
    MEASURE_MEAN_FREQUENCY_HZ,
    MEASURE_FM_DEG,
    MEASURE_F0_HZ, /* NaN for a syllable that has no pitch */
    MEASURE_GOODNESS_OF_PITCH,
    MEASURE_AM_DB_PER_MS,
    N_MEASURES,
};

/* How a measure is named and rounded in events, tables and the store. */
struct measure_format {
    const char *name;
    int decimals;
    bool is_song_only; /* NaN for whistles, and left out of their events */
};
extern const struct measure_format measure_formats[N_MEASURES];

enum {
    MAX_JUMPS = 15,
};

struct measures {
    double values[N_MEASURES];
    char jump_class[MAX_JUMPS + 1]; /* "s", or a "u" or "d" for each jump; empty for song */
    enum call_shape shape;
    enum rat_class rat_class;
    bool harmonic;
    bool clipped;
    bool overlapped; /* by another whistle */
    bool cut_short;  /* Playback began while it sounded, so only its start was heard. */
};

struct measures measures_take(const struct detector_config *config,
                              const struct spectrogram *spectrogram, struct span span,
                              const struct contour *contour, double duration_ms);
