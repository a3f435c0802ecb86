/* One channel of a recording, to be read from any place: of a file, or of a daemon's continuous
 * audio. Use each from one thread at a time. */
#pragma once
#include "daemon/audio/sound_file.h"

struct track;

/* Takes over the file. */
struct track *track_of_file(struct sound_file *file, int channel);
/* As much as there is now; NULL if there is none. */
struct track *track_of_continuous(const char *store_folder, const char *cage, uint64_t recording);
/* Accepts NULL. */
void track_close(struct track *track);

/* Reads unbroken audio from *frame on, or from where there next is any, to which it moves *frame.
 * Returns how many frames, and 0 if there are none before `end_frame`. */
size_t track_read(struct track *track, uint64_t *frame, uint64_t end_frame, float *samples,
                  size_t max_frames);

/* Exactly these frames, with zeros for what is missing. Returns how many were there. */
size_t track_read_padded(struct track *track, int64_t first_frame, float *samples, size_t n_frames);
