/* Measures, minute by minute, how faint a call the detector could hear.
 *
 * That is the noise of the band, as a mean of decibels, plus the detector's margin. The figure for
 * a minute is the level that was enough for nine tenths of it, so that frequent rustles count. */
#pragma once
#include "core/spectrum/spectrogram.h"

enum {
    SENSITIVITY_PERIOD_S = 60,
    SENSITIVITY_SAMPLES = 1200, /* So many columns of each period are looked at. */
};

struct sensitivity_meter {
    const struct spectrogram *spectrogram;
    float margin_db;
    size_t sample_columns;
    struct span span; /* These columns have been added, and not yet taken. */
    float levels_db[SENSITIVITY_SAMPLES];
    size_t n_levels;
};

/* Call this also after the spectrogram is reset. */
void sensitivity_start(struct sensitivity_meter *meter, const struct spectrogram *spectrogram,
                       const struct detector_config *config);

/* Takes a column whose noise is set, and passes over one that it has had. Time in which no call can
 * be heard is a gap, and does not count here. Returns true once the period is complete. */
bool sensitivity_add(struct sensitivity_meter *meter, uint64_t column, bool can_hear);

/* Ends the period. Returns false if nothing could be heard in it. */
bool sensitivity_take(struct sensitivity_meter *meter, struct span *span, float *faintest_dbfs);
