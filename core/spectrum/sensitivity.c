#include "core/spectrum/sensitivity.h"

/* Half of all calls are found at these levels, in white noise. A whistle's is over the noise of one
 * bin, and a syllable's over that of the whole band. Both are on the scale of mean_dbfs. */
static const float whistle_margin_db = 10;
static const float song_margin_db = -2;
static const double quantile = 0.9;

void sensitivity_start(struct sensitivity_meter *meter, const struct spectrogram *spectrogram,
                       const struct detector_config *config)
{
    double band_db = power_to_db((double)(spectrogram->high_bin - spectrogram->low_bin));
    double sample_ms = 1e3 * SENSITIVITY_PERIOD_S / SENSITIVITY_SAMPLES;
    /* In quiet audio, only coarse columns have their noise set. */
    size_t stride = spectrogram->coarse_stride;
    *meter = (struct sensitivity_meter){
        spectrogram,
        (float)(config->threshold_db +
                (config->kind == CALL_SONG ? song_margin_db + band_db : whistle_margin_db)),
        (size_t)(sample_ms / spectrogram->hop_ms + 1e-6) / stride * stride};
}

VECTORISED static float mean_noise_db(const struct spectrogram *spectrogram, uint64_t column)
{
    const float *noise = spectrogram_column(spectrogram, column).noise;
    float sum = 0;
#pragma omp simd reduction(+ : sum)
    for (size_t bin = spectrogram->low_bin; bin < spectrogram->high_bin; bin++)
        sum += quick_log2(noise[bin]);
    return DB_PER_DOUBLING * sum / (float)(spectrogram->high_bin - spectrogram->low_bin);
}

bool sensitivity_add(struct sensitivity_meter *meter, uint64_t column, bool can_hear)
{
    if (column < meter->span.end)
        return false;
    /* Digital silence at the start is not searched. */
    meter->span = (struct span){span_length(meter->span) ? meter->span.first : column, column + 1};
    if (column % meter->sample_columns == 0 && can_hear &&
        !spectrogram_is_silent(meter->spectrogram, column))
        meter->levels_db[meter->n_levels++] = mean_noise_db(meter->spectrogram, column);
    return span_length(meter->span) >= SENSITIVITY_SAMPLES * meter->sample_columns;
}

bool sensitivity_take(struct sensitivity_meter *meter, struct span *span, float *faintest_dbfs)
{
    size_t n_levels = meter->n_levels;
    *span = meter->span;
    meter->span.first = meter->span.end;
    meter->n_levels = 0;
    if (n_levels)
        *faintest_dbfs = vector_quantile(meter->levels_db, n_levels, quantile) + meter->margin_db;
    return n_levels;
}
