/* Decodes and transforms one channel of a file on a thread of its own, a little ahead of its use.
 */
#pragma once
#include "core/signal/spectrogram.h"
#include "daemon/audio/sound_file.h"

struct read_ahead;

/* The file is the thread's until the finish. */
struct read_ahead *read_ahead_start(struct sound_file *file, int channel,
                                    const struct detector_config *config);

/* Has the columns of the samples that were given last. */
const struct spectrogram *read_ahead_spectrogram(const struct read_ahead *reader);

/* The samples are good until the next call. Returns how many, and 0 at the end. */
size_t read_ahead_next(struct read_ahead *reader, const float **samples, uint64_t *first_frame);

void read_ahead_finish(struct read_ahead *reader);
