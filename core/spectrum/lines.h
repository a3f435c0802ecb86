/* Follows the lines that equipment draws through a spectrogram: tones that are steady, wander or
 * flicker. The noise floor holds only what is steady, and the rest would be heard as calls.
 *
 * Narrow peaks are tracked from one short block of columns to the next, by nearest neighbour. A
 * track that lasts longer than any call is a line, and from then on the background is raised around
 * it. That ends once the line has not stood out for a second. */
#pragma once
#include "core/spectrum/spectrogram.h"

struct lines;

/* It reads one column in every `stride`. */
struct lines *lines_create(const struct spectrogram *spectrogram,
                           const struct detector_config *config, size_t stride);
void lines_destroy(struct lines *lines);

/* Call this after the spectrogram is reset. Confirmed lines are kept, and other tracks dropped. */
void lines_restart(struct lines *lines);

/* Call this after each new column of the spectrogram. Returns whether a new line was confirmed. */
bool lines_update(struct lines *lines);

/* Confirms as lines the tracks that have lasted nearly long enough. Use it when a sound is known to
 * be too long for a call, or when no more audio is coming. */
void lines_confirm_early(struct lines *lines);

/* Adds a line of fixed pitch that was found elsewhere, such as a sensor's pings. The line is
 * dropped once it has not been heard for `max_pause_ms`. */
void lines_add(struct lines *lines, double pitch_hz, double power, double max_pause_ms);

struct narrow_sound {
    uint64_t column; /* the sound's first column */
    double min_hz, max_hz, power;
};

/* Whether a confirmed line accounts for the sound's range of pitch and for its power. */
bool lines_explain(const struct lines *lines, const struct narrow_sound *sound);

/* Returns the noise floor, raised around the lines as they were at this column. The array is
 * borrowed, and is valid until the next call of any lines_ function. */
const float *lines_background(struct lines *lines, const float *noise_floor, uint64_t column);
