#include "core/detect/features.h"

#include "core/memory.h"

#include <stdlib.h>

enum {
    /* The bands reach this far below the detector's own, where wings and feet rumble. */
    RUMBLE_BINS = 2,
};
static const double tick_ms = 1;
/* The peak falls slowly, so that an animal which has moved away is soon the loudest again. */
static const double peak_decay_db_per_s = 3;
/* The band's mean SNR stays below this in plain noise. */
static const float min_sound_snr = 4;
static const float min_power = 1e-30F;

struct feature_meter {
    const struct spectrogram *spectrogram;
    /* A band that lies outside the detector's own has no bins. */
    uint32_t first_bins[N_BANDS], end_bins[N_BANDS];
    float snr_scales[N_BANDS]; /* Each turns a sum over bins and columns into a mean. */
    size_t tick_columns;
    float snr_sums[STEP_TICKS][N_BANDS], power_sums[N_BANDS];
    float *snr; /* There is one for each bin. */
    float peak_power, peak_decay;
};

size_t tick_columns(const struct spectrogram *spectrogram)
{
    return spectrogram_columns_in(spectrogram, tick_ms);
}

struct feature_meter *feature_meter_create(const struct spectrogram *spectrogram,
                                           const struct detector_config *config)
{
    struct feature_meter *self = NEW(struct feature_meter);
    self->spectrogram = spectrogram;
    self->tick_columns = tick_columns(spectrogram);
    self->snr = NEW_ROWS(spectrogram->n_bins);
    double step_s = (double)(STEP_TICKS * self->tick_columns) * spectrogram->hop_ms / 1e3;
    self->peak_decay = (float)db_to_power(-peak_decay_db_per_s * step_s);

    /* The bands span the preset's grid, so a narrower setting leaves the others in their places. */
    double low = fmin(config->low_hz, config->grid_low_hz) / spectrogram->bin_hz - RUMBLE_BINS;
    double width =
        (fmax(config->high_hz, config->grid_high_hz) / spectrogram->bin_hz - low) / N_BANDS;
    size_t lowest_bin = size_max(1, size_less(spectrogram->low_bin, RUMBLE_BINS));
    for (size_t band = 0; band < N_BANDS; band++) {
        size_t first = (size_t)lround(fmax(0, low + width * (double)band));
        size_t end = size_max(first + 1, (size_t)lround(fmax(0, low + width * (double)(band + 1))));
        first = size_max(first, lowest_bin);
        end = size_max(first, size_min(end, spectrogram->high_bin));
        self->first_bins[band] = (uint32_t)first;
        self->end_bins[band] = (uint32_t)end;
        self->snr_scales[band] = (float)(db_to_power(-config->threshold_db) /
                                         (double)size_max(1, (end - first) * self->tick_columns));
    }
    return self;
}

void feature_meter_destroy(struct feature_meter *meter)
{
    if (!meter)
        return;
    free(meter->snr);
    free(meter);
}

void feature_meter_restart(struct feature_meter *meter)
{
    memset(meter->snr_sums, 0, sizeof meter->snr_sums);
    memset(meter->power_sums, 0, sizeof meter->power_sums);
}

void feature_meter_set_peak(struct feature_meter *meter, float power)
{
    meter->peak_power = power * (float)(STEP_TICKS * meter->tick_columns);
}

static inline uint8_t code_of(float zero_code, float codes_per_db, float ratio)
{
    float code = zero_code + 0.5F + codes_per_db * DB_PER_DOUBLING * quick_log2(ratio);
    return (uint8_t)(int32_t)smaller(positive_part(code), UINT8_MAX);
}

VECTORISED static void code_step(struct feature_meter *self,
                                 struct step_features *restrict features)
{
    for (size_t tick = 0; tick < STEP_TICKS; tick++)
        for (size_t band = 0; band < N_BANDS; band++)
            features->snrs[tick][band] = code_of(
                0, SNR_CODES_PER_DB, 1 + self->snr_scales[band] * self->snr_sums[tick][band]);
    float power = vector_sum(self->power_sums + RUMBLE_BINS, N_BANDS - RUMBLE_BINS);
    self->peak_power =
        larger(larger(self->peak_decay * self->peak_power, power), 1e10F * min_power);
    float scale = 1 / self->peak_power;
    for (size_t band = 0; band < N_BANDS; band++)
        features->levels[band] =
            code_of(UINT8_MAX, LEVEL_CODES_PER_DB, scale * self->power_sums[band] + min_power);
    features->band_level = code_of(UINT8_MAX, LEVEL_CODES_PER_DB, scale * power + min_power);
}

VECTORISED bool feature_meter_add(struct feature_meter *meter, uint64_t column,
                                  const float *background, struct step_features *features)
{
    const float *power = spectrogram_column(meter->spectrogram, column).power;
    float *restrict snr = meter->snr;
    for (size_t bin = 0; bin < meter->spectrogram->high_bin; bin++)
        snr[bin] = power[bin] / background[bin];
    size_t step_columns = STEP_TICKS * meter->tick_columns;
    size_t place = column % step_columns;
    float *snr_sums = meter->snr_sums[place / meter->tick_columns];
    for (size_t band = 0; band < N_BANDS; band++)
        for (uint32_t bin = meter->first_bins[band]; bin != meter->end_bins[band]; bin++) {
            snr_sums[band] += snr[bin];
            meter->power_sums[band] += power[bin];
        }
    if (place + 1 < step_columns)
        return false;
    code_step(meter, features);
    feature_meter_restart(meter);
    return true;
}

VECTORISED bool column_has_sound(const struct spectrogram *spectrogram, uint64_t column,
                                 const float *background)
{
    const float *power = spectrogram_column(spectrogram, column).power;
    float sum = 0;
#pragma omp simd reduction(+ : sum)
    for (size_t bin = spectrogram->low_bin; bin < spectrogram->high_bin; bin++)
        sum += power[bin] / background[bin];
    return sum > min_sound_snr * (float)(spectrogram->high_bin - spectrogram->low_bin);
}
