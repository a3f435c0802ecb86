/* Finds where calls that have run together may be parted. */
#pragma once
#include "core/spectrum/spectrogram.h"

/* Returns the power of the column's strongest bin, less its noise, which may hold a loud tone. */
float column_peak_power(const struct spectrogram *spectrogram, uint64_t column);

/* Returns the middle of the dip that lies furthest below the loudest parts on both sides, or 0. */
uint64_t find_deepest_dip(const struct spectrogram *spectrogram, struct span span);
