/* Marks the cells of the spectrogram that neighbours' sound explains, so that the detector takes
 * them for background (time-frequency masking). What this cage's own animal adds stays audible. */
#pragma once
#include "core/listen/hearing.h"

struct leak_mask;

struct leak_mask *leak_mask_create(const struct spectrogram *spectrogram);
/* Accepts NULL. */
void leak_mask_destroy(struct leak_mask *mask);

/* Sound up to this level may now leak in in this band. Call it a little before that arrives. */
void leak_mask_expect(struct leak_mask *mask, const float *noise_floor, double low_hz,
                      double high_hz, float level_db);
/* Takes consecutive columns. Returns whether it has marked anything that stands out from the noise.
 */
bool leak_mask_mark(struct leak_mask *mask, const float *noise_floor, uint64_t column);
/* Before it goes back to earlier columns. */
void leak_mask_forget_expected(struct leak_mask *mask);
/* For a column that is new. */
void leak_mask_clear(struct leak_mask *mask, uint64_t column);

bool leak_mask_covers(const struct leak_mask *mask, uint64_t column, size_t bin);
bool leak_mask_is_audible(const struct leak_mask *mask, uint64_t column);
/* The background, raised to the power of each marked cell. Good until the next call. */
const float *leak_mask_background(struct leak_mask *mask, const float *background, uint64_t column);
