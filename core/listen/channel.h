/* Turns one microphone's samples into findings. Each sound is detected, then measured, and then
 * passes the steps that may turn it down: the band, interference.h and copies.h. The channel also
 * judges whether the microphone can hear. */
#pragma once
#include "core/health.h"
#include "core/listen/copies.h"

struct channel_options {
    const struct squeak_segment *segments; /* See struct detector_options. */
    size_t n_segments;
    const struct spectrogram *precomputed; /* It may be NULL; see struct spectrogram. */
    const struct microphone *microphone;   /* It is NULL outside a rack. */
};

struct channel;

/* The channel borrows the context, and adds to `findings`. */
struct channel *channel_create(struct listening_context *context,
                               const struct channel_options *options, struct findings *findings);
void channel_destroy(struct channel *channel);

void channel_push(struct channel *channel, const float *samples, size_t n_frames);

/* These frames, none of which has been pushed, hold playback; see playback.h. */
void channel_expect_playback(struct channel *channel, struct squeak_segment frames);

/* Passes on the calls that were waiting for the neighbours, as far as those have got. */
void channel_settle(struct channel *channel);

/* After END_RESTART the channel goes on at `next_frame`, with the background that it has. */
void channel_end(struct channel *channel, enum ending_step step, uint64_t next_frame);

enum health channel_health(const struct channel *channel);

/* Returns NaN until the level has been measured. */
double channel_level_dbfs(const struct channel *channel);

/* Returns the spectrogram as it was before any copies were taken out. */
const struct spectrogram *channel_spectrogram(const struct channel *channel);

/* Returns NULL until the noise floor has been learned. */
const float *channel_noise_floor(const struct channel *channel);

/* Returns NULL outside a rack. */
const struct neighbours *channel_neighbours(const struct channel *channel);
