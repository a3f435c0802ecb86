/* Decodes a file. With a core to spare, it does so on a thread of its own, a little ahead of the
 * use, and transforms some channels too. */
#pragma once
#include "core/channel_set.h"
#include "core/spectrum/spectrogram.h"
#include "daemon/audio/audio_hash.h"

struct read_ahead;

/* The file is the reader's until the finish. */
struct read_ahead *read_ahead_start(struct sound_file *file, channel_set channels,
                                    bool has_spare_core, const struct detector_config *config);

/* By channel; any may be NULL. Each has the columns of the frames that were given last. */
const struct spectrogram *const *read_ahead_spectrograms(const struct read_ahead *reader);

/* The interleaved frames are good until the next call. Returns how many, and 0 at the end. */
size_t read_ahead_next(struct read_ahead *reader, const float **frames, uint64_t *first_frame);

/* Returns the hash of what was read. */
struct audio_hash read_ahead_finish(struct read_ahead *reader);
