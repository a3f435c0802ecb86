/* Finds syllables of birdsong, tonal or noisy, by the power in the band. */
#pragma once
#include "core/signal/evidence.h"
#include "core/signal/spectrogram.h"

struct song {
    const struct spectrogram *spectrogram;
    float threshold_db;
    float held_db; /* the loudest level lately, fading */
};

struct song song_start(const struct spectrogram *spectrogram, double threshold_db);

/* Takes consecutive columns, and writes their noise. */
struct evidence song_judge(struct song *song, const float *noise_floor, uint64_t column);
