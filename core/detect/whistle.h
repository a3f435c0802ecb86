/* Detects whistles: sound that is narrow in frequency and continuous in time.
 *
 * A column's ridge is found by line_means.h, and is then told from echo and from noise. */
#pragma once
#include "core/detect/evidence.h"
#include "core/spectrum/spectrogram.h"

struct whistle;

struct whistle *whistle_create(const struct spectrogram *spectrogram,
                               const struct detector_config *config);
void whistle_destroy(struct whistle *whistle);
void whistle_reset(struct whistle *whistle);

/* Stands for columns that are not given, since a coarse search has found nothing in them. */
void whistle_pass_quiet(struct whistle *whistle, uint64_t n_columns);

/* Takes consecutive columns. Sets each column's noise, and returns its evidence of a call. */
struct evidence whistle_evidence(struct whistle *whistle, const float *background, uint64_t column);

/* Whether a candidate's loudest frequency goes on through the "silence" after it. If so, both are
 * one tone, which wavers about the threshold or was taken for echo. */
bool whistle_is_tone(struct whistle *whistle, struct span call, struct span silence);

/* Returns how many columns before the latest its ridge began. That column must be heard. */
size_t whistle_lead_columns(const struct whistle *whistle);
