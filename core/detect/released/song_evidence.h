/* The cues of song that say whether a column is heard, and is more than echo. The first is a
 * threshold on the band's mean SNR, which follows the bird. The second subtracts each bin's
 * decaying peak, at a decay that follows the room. */
#pragma once
#include "core/detect/evidence.h"
#include "core/spectrum/spectrogram.h"

struct song_evidence;

struct song_evidence *song_evidence_create(const struct spectrogram *spectrogram,
                                           const struct detector_config *config);
/* Accepts NULL. */
void song_evidence_destroy(struct song_evidence *song);

/* Takes consecutive columns, whose noise is set. */
struct evidence song_evidence_of(struct song_evidence *song, uint64_t column);

/* Joins the latest column's evidence into sounds, with the boundaries that stored models expect.
 * Returns true and sets *ended if a sound has ended. */
bool song_evidence_join(struct song_evidence *song, struct evidence evidence, struct span *ended);

/* Returns the columns so far of the sound that is going on, or an empty span. */
struct span song_evidence_open_sound(const struct song_evidence *song);

/* Updates the bird's level and the room's echo from a syllable and the columns since its end. */
void song_evidence_note_call(struct song_evidence *song, struct span syllable);
