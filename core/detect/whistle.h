/* Detects whistles: sound that is narrow in frequency and continuous in time.
 *
 * SNR (power over noise) is integrated along straight lines through the spectrogram, by an
 * exponential moving average for each of a range of slopes. A faint sweep adds up along its own
 * line, while noise does not. */
#pragma once
#include "core/detect/evidence.h"
#include "core/spectrum/spectrogram.h"

struct whistle;

struct whistle *whistle_create(const struct spectrogram *spectrogram,
                               const struct detector_config *config);
void whistle_destroy(struct whistle *whistle);
void whistle_reset(struct whistle *whistle);

/* Takes consecutive columns. Sets each column's noise, and returns its evidence of a call. */
struct evidence whistle_evidence(struct whistle *whistle, const float *background, uint64_t column);

/* Whether a candidate's loudest frequency goes on through the "silence" after it. If so, both are
 * one tone, which wavers about the threshold or was taken for echo. */
bool whistle_is_tone(struct whistle *whistle, struct span call, struct span silence);

/* How many columns before `column` its ridge began. `column` must be the latest, and heard. */
size_t whistle_lead_columns(const struct whistle *self, uint64_t column);
