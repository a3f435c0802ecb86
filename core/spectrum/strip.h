/* A short piece of the spectrogram's band, coarse enough to send to a display as it happens. */
#pragma once
#include "core/spectrum/spectrogram.h"

enum {
    STRIP_COLUMNS = 25,
    MAX_STRIP_ROWS = 128,
};

struct strip {
    double start_s, step_ms;
    double low_hz, high_hz;
    size_t n_rows;
    /* Column after column, lowest row first, in dB above the noise floor. */
    uint8_t cells[STRIP_COLUMNS * MAX_STRIP_ROWS];
};

/* How many of the spectrogram's columns make a strip. */
size_t strip_span_columns(const struct spectrogram *spectrogram);

/* Draws the strip that begins at first_column. Sets every field but start_s. */
void strip_draw(struct strip *strip, const struct spectrogram *spectrogram,
                const float *noise_floor, uint64_t first_column);
