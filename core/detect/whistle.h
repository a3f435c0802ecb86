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

/* Takes consecutive columns, and writes their noise. */
struct evidence whistle_evidence(struct whistle *whistle, const float *background, uint64_t column);

/* Whether a candidate and the silence after it are one tone: one that wavers about the threshold,
 * or is taken for echo.
 *  */
bool whistle_is_tone(struct whistle *whistle, struct span call, struct span silence);

/* For the latest column, if it was heard: how many columns ago the SNR of its ridge rose. */
size_t whistle_lead_columns(const struct whistle *self, uint64_t column);
