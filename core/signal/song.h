/* An energy detector for syllables of birdsong, tonal or noisy: a threshold on the band's mean SNR,
 * which rises after loud sound. */
#pragma once
#include "core/signal/evidence.h"
#include "core/signal/spectrogram.h"

struct song {
    const struct spectrogram *spectrogram;
    float threshold_db;
    float peak_db; /* the recent peak level, decaying */
};

struct song song_start(const struct spectrogram *spectrogram, double threshold_db);

/* Takes consecutive columns, and writes their noise. */
struct evidence song_evidence(struct song *song, const float *noise_floor, uint64_t column);
