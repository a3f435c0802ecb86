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

/* Takes consecutive columns, and writes their noise. */
struct evidence song_evidence(struct song *song, const float *background, uint64_t column);

/* The rest are about columns that it has been given. */

/* Whether this sound is a syllable, and not cage noise. */
bool song_is_syllable(const struct song *song, struct span sound);

/* How much shorter than gap_ms a silence may be, and still end this sound. */
double song_gap_less_ms(const struct song *song, struct span sound);

/* For how many columns a sound goes on fading after this one, its first below the threshold. */
size_t song_fade_columns(const struct song *song, uint64_t column);

/* Learns the bird and the room from a syllable, and from its end up to the latest column. */
void song_learn(struct song *song, struct span syllable);
