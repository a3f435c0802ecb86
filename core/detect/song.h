/* An energy detector for syllables of birdsong, tonal or noisy: a threshold on the band's mean SNR.
 *
 * The threshold follows the level of the bird. Echo is told from direct sound by spectral
 * subtraction of each bin's decaying peak, at a decay that follows the room. */
#pragma once
#include "core/detect/evidence.h"
#include "core/spectrum/spectrogram.h"

struct song;

struct song *song_create(const struct spectrogram *spectrogram,
                         const struct detector_config *config);
void song_destroy(struct song *song);
/* Forgets the latest columns, but not the bird or the room. */
void song_reset(struct song *song);

/* Takes consecutive columns. Sets each column's noise, and returns its evidence of a call. */
struct evidence song_evidence(struct song *song, const float *background, uint64_t column);

/* The functions below apply only to columns that song_evidence has already seen. */

/* Whether this sound is a syllable, and not cage noise. */
bool song_is_syllable(const struct song *song, struct span sound);

/* How much shorter than gap_ms a silence may be, and still end this sound. */
double song_gap_less_ms(const struct song *song, struct span sound);

/* How many more columns a sound takes to fade, given its first column below the threshold. */
size_t song_fade_columns(const struct song *song, uint64_t column);

/* Updates the bird's level and the room's echo from a syllable and the columns since its end. */
void song_learn(struct song *song, struct span syllable);
