/* Estimates, within one column, the noise that is spread over many frequencies: bedding, claws,
 * clicks and the skirts of audible squeaks. A whistle stands out above it. */
#pragma once
#include "core/signal/spectrogram.h"

struct broadband;

struct broadband *broadband_create(const struct spectrogram *spectrogram);
void broadband_destroy(struct broadband *broadband);
void broadband_reset(struct broadband *broadband);

/* Takes consecutive columns. Sets each one's noise to the floor times the broadband excess. */
void broadband_estimate(struct broadband *broadband, const float *noise_floor,
                        struct column column);
