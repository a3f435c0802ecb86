/* What a whistle's patch cannot show: the sound beside its ridge, and modulation that is finer than
 * the patch's columns. */
#pragma once
#include "core/measure/contour.h"

#include <stdint.h>

enum {
    RIDGE_REACH_BINS = 4, /* on each side of a whistle's contour */
    N_PITCH_BANDS = 4,    /* octaves of modulation, around 42, 83, 167 and 333 Hz */
    N_LEVEL_BANDS = 3,    /* the lowest three of the same octaves */
};
#define PITCH_DEPTH_STEP_HZ 50.0F
#define LEVEL_DEPTH_STEP_DB 0.1F

/* Means over the call, stored as these bytes. All are 0 for song, and for a steady, pure tone. */
struct texture {
    /* The shares of the amplitude at multiples of half the pitch, and elsewhere off the ridge. */
    uint8_t harmonics_percent, rest_percent;
    /* How far the pitch and the level swing to and fro in each band, in the steps defined above. */
    uint8_t pitch_depths[N_PITCH_BANDS], level_depths[N_LEVEL_BANDS];
};

struct texture texture_of(const struct spectrogram *spectrogram, struct span span,
                          const struct contour *contour);
