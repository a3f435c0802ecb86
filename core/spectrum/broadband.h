/* Estimates the broadband noise in one column: bedding, claws, clicks and the skirts of audible
 * squeaks. As in a CFAR detector, each frequency's noise comes from its neighbours on either side,
 * beyond a guard band. Without it, every click would look like a whistle. */
#pragma once
#include "core/spectrum/spectrogram.h"

struct broadband;

struct broadband *broadband_create(const struct spectrogram *spectrogram);
void broadband_destroy(struct broadband *broadband);
void broadband_reset(struct broadband *broadband);

/* Call this for consecutive columns. Sets column.noise to the noise floor times the broadband
 * excess, and returns each bin's SNR in a borrowed buffer that the next call overwrites. The caller
 * may change the buffer, and read up to 32 bins past its end. */
float *broadband_estimate(struct broadband *broadband, const float *noise_floor,
                          struct column column);
