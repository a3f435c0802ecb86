/* Raw samples, as devices, pipes and files deliver them. Full scale is 1. */
#pragma once
#include "config/config.h"

size_t sample_bytes(enum sample_format format);
void samples_decode(enum sample_format format, const uint8_t *bytes, size_t count, float *samples);
/* Writes one sample, which must be from -1 to 1. */
void sample_encode(enum sample_format format, float sample, uint8_t *bytes);

/* Replaces what is not a finite number of a sane size by 0. */
void samples_make_safe(float *samples, size_t count);

/* With the scale that such samples are read with. */
void samples_to_16_bits(const float *samples, size_t n, short *whole);
