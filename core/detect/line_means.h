/* Integrates SNR (power over noise) along straight lines through the spectrogram, by an exponential
 * moving mean for each of a range of slopes. A faint sweep adds up along its own line, while noise
 * does not. */
#pragma once
#include "core/spectrum/spectrogram.h"

enum {
    MAX_LEAD_COLUMNS = 32, /* A ridge is traced back for fewer columns than this. */
};

struct line_means;

/* It will be given one column in every `stride`. The slopes and the time that a
 * mean spans do not depend on that. */
struct line_means *line_means_create(const struct spectrogram *spectrogram,
                                     const struct detector_config *config, size_t stride);
void line_means_destroy(struct line_means *means);

/* Starts again as if only plain noise had been heard. */
void line_means_reset(struct line_means *means);

/* Sets the column's noise, and extends every line by it. Returns whether any line has a mean SNR of
 * at least `min_snr`. */
bool line_means_add(struct line_means *means, const float *background, uint64_t column,
                    float min_snr);

/* Its bin counts from the bottom of the band. */
struct ridge {
    size_t bin;
    float snr;      /* This is the latest column's own. */
    float line_snr; /* This is the highest mean of any line through it. */
};

/* Returns the latest column's bin of highest SNR, among those whose line has at least `min_snr`. */
struct ridge line_means_ridge(struct line_means *means, float min_snr);

/* Backtracks along the best line through a bin of the latest column. Returns how many columns
 * earlier the ridge began. */
size_t line_means_lead_columns(const struct line_means *means, size_t bin);
