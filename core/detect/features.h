/* The network's input: a coarse spectrogram, as levels over the background and under the recent
 * peak. Neither depends on the gain or the sample rate.
 *
 * Time is counted in ticks, which are whole columns and last about 1 ms. The network takes them in
 * steps of two. */
#pragma once
#include "core/spectrum/spectrogram.h"

enum {
    N_BANDS = 56,
    STEP_TICKS = 2,
    SNR_CODES_PER_DB = 3,
    LEVEL_CODES_PER_DB = 4,
};

/* Features that are all zero stand for digital silence. */
struct step_features {
    uint8_t snrs[STEP_TICKS][N_BANDS]; /* Each codes 1 + the power over the background. */
    uint8_t levels[N_BANDS];           /* The recent peak of the whole band has the code 255. */
    uint8_t band_level;
};

struct feature_meter;

struct feature_meter *feature_meter_create(const struct spectrogram *spectrogram,
                                           const struct detector_config *config);
void feature_meter_destroy(struct feature_meter *meter);

/* Discards the step that has been begun. The meter keeps its recent peak. */
void feature_meter_restart(struct feature_meter *meter);

/* Makes the meter behave as if it had just heard a sound of this power in the band. */
void feature_meter_set_peak(struct feature_meter *meter, float power);

/* Takes consecutive columns. Returns true and sets *features if this one completes a step. */
bool feature_meter_add(struct feature_meter *meter, uint64_t column, const float *background,
                       struct step_features *features);

size_t tick_columns(const struct spectrogram *spectrogram);

/* Returns whether the column holds more than the background, and so must not be learned as such. */
bool column_has_sound(const struct spectrogram *spectrogram, uint64_t column,
                      const float *background);
