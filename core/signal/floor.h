/* The steady background of each frequency bin: hiss, hum and equipment tones.
 *
 * It is a mean over recent short blocks that leaves out those well above the quietest. Only
 * columns outside calls are added, so it does not climb during a bout. */
#pragma once
#include "core/signal/spectrogram.h"

struct floor;

struct floor *floor_create(const struct spectrogram *spectrogram);
void floor_destroy(struct floor *floor);

/* Starts afresh from a span that may be full of calls: whatever fills a bin for all of it is
 * background. */
void floor_learn(struct floor *floor, struct span span);

/* Cuts narrow peaks out, after learning from a span so short that a call could fill it. */
void floor_drop_peaks(struct floor *floor);

/* Takes the power of a column that is not part of a call. */
void floor_add(struct floor *floor, const float *power);

/* One positive value a bin, aligned as a column is. */
const float *floor_power(const struct floor *floor);

/* Whether the band holds no real sound at all while lower frequencies do, as when audio has been
 * resampled from a lower rate or the microphone hears no ultrasound. */
bool floor_band_is_empty(const struct floor *floor);
