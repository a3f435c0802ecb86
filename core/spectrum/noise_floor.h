/* The noise floor: the steady power of each frequency bin, from hiss, hum and equipment tones.
 *
 * It is a trimmed mean over recent short blocks, which leaves out those well above the quietest.
 * Only columns outside calls are added, so it does not climb during a bout. */
#pragma once
#include "core/spectrum/spectrogram.h"

struct noise_floor;

/* Of the columns that are added, it reads one in every `stride`. */
struct noise_floor *noise_floor_create(const struct spectrogram *spectrogram, size_t stride);
void noise_floor_destroy(struct noise_floor *noise_floor);

/* Starts afresh from a span that may be full of calls: whatever fills a bin for all of it is
 * background. */
void noise_floor_learn(struct noise_floor *noise_floor, struct span span);

/* Like noise_floor_learn, but for the start of a recording. It allows for a fade-in, and for a clip
 * that is cut tight to one call. */
void noise_floor_learn_first(struct noise_floor *noise_floor, struct span span, enum call_kind kind,
                             size_t max_call_columns);

/* Takes a column that is not part of a call. */
void noise_floor_add(struct noise_floor *noise_floor, uint64_t column);

/* Returns a borrowed array with a positive power for each bin, aligned in memory like a column. */
const float *noise_floor_power(const struct noise_floor *noise_floor);

/* Whether the band holds no real sound at all while lower frequencies do, as when audio has been
 * resampled from a lower rate or the microphone hears no ultrasound. */
bool noise_floor_band_is_empty(const struct noise_floor *noise_floor);
