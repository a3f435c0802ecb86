/* Detects whistles: sound that is narrow in frequency and continuous in time.
 *
 * SNR (power over noise) is integrated along straight lines through the spectrogram, by an
 * exponential moving average for each of a range of slopes. A faint sweep adds up along its own
 * line, while noise does not. */
#pragma once
#include "core/signal/evidence.h"
#include "core/signal/spectrogram.h"

struct whistle;

struct whistle *whistle_create(const struct spectrogram *spectrogram, double threshold_db);
void whistle_destroy(struct whistle *whistle);
void whistle_reset(struct whistle *whistle);

/* Takes consecutive columns, and writes their noise. */
struct evidence whistle_evidence(struct whistle *whistle, const float *noise_floor,
                                 uint64_t column);

/* Whether a candidate and the silence after it are one faint tone that wavers about the threshold.
 * The silence ends with the latest column given. */
bool whistle_is_faint_tone(struct whistle *whistle, struct span call, struct span silence);
