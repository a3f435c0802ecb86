/* Estimates the broadband noise in one column: bedding, claws, clicks and the skirts of audible
 * squeaks. As in a CFAR detector, each frequency's noise comes from its neighbours on either side,
 * beyond a guard band. Without it, every click would look like a whistle. */
#pragma once
#include "core/spectrum/spectrogram.h"

struct broadband;

/* It will be given one column in every `stride`. Returns NULL for song, whose syllables are
 * broadband themselves. All but broadband_estimate accept that. */
struct broadband *broadband_create(const struct spectrogram *spectrogram, enum call_kind kind,
                                   size_t stride);
void broadband_destroy(struct broadband *broadband);
void broadband_reset(struct broadband *broadband);

/* Sets column.noise to the noise floor times the broadband
 * excess, and returns each bin's SNR in a borrowed buffer that the next call overwrites. The caller
 * may change the buffer, and read up to 40 bins past its end. */
float *broadband_estimate(struct broadband *broadband, const float *noise_floor,
                          struct column column);

/* Sets the noise of consecutive columns: the background, and any broadband noise on top of it. */
void column_set_noise(const struct spectrogram *spectrogram, uint64_t column,
                      const float *background, struct broadband *broadband);
