/* Follows the lines that equipment draws through a spectrogram: tones that are steady, wander or
 * flicker. The noise floor holds only what is steady, and the rest would be heard as calls.
 *
 * Narrow peaks are tracked from one short block of columns to the next, by nearest neighbour. A
 * track that lasts longer than any call is a line, and from then on the background is raised around
 * it. */
#pragma once
#include "core/spectrum/spectrogram.h"

struct lines;

struct lines *lines_create(const struct spectrogram *spectrogram,
                           const struct detector_config *config);
void lines_destroy(struct lines *lines);

/* For a spectrogram that has been reset. The lines stay where they are. */
void lines_restart(struct lines *lines);

/* Takes the spectrogram's newest column. Returns whether that has shown a new line. */
bool lines_update(struct lines *lines);

/* Takes the tracks that have nearly lasted long enough for lines. For when a sound is known to be
 * too long for a call, or no more is coming. */
void lines_confirm_early(struct lines *lines);

/* Adds a line that is known by other means. It stays while it is heard once in every
 * `max_pause_ms`. */
void lines_add(struct lines *lines, double pitch_hz, double power, double max_pause_ms);

struct narrow_sound {
    uint64_t column; /* its first */
    double min_hz, max_hz, power;
};

/* Whether it was nothing but a line. */
bool lines_explain(const struct lines *lines, const struct narrow_sound *sound);

/* The noise floor, raised around the lines as they were at this column. It is good until the next
 * call of any of these. */
const float *lines_background(struct lines *lines, const float *noise_floor, uint64_t column);
