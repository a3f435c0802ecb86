/* Reads sound files as recorders leave them. Use each from one thread at a time. */
#pragma once
#include "core/error.h"

#include <sndfile.h>
#include <stdint.h>

struct sound_file {
    uint32_t rate_hz; /* the true one, if the file is time-expanded */
    int channels;
    uint64_t n_frames;
    double start_time_s; /* from metadata, or else the time of modification less the length */
    bool was_unclosed;   /* its recorder never wrote the length */

    SNDFILE *handle;
    uint64_t n_read;
};

/* `time_expansion` 0 leaves it to the metadata. NULL on failure. */
struct sound_file *sound_file_open(const char *path, double time_expansion, struct error *error);
void sound_file_close(struct sound_file *file);

/* Interleaved. Returns 0 at the end. */
size_t sound_file_read(struct sound_file *file, float *frames, size_t n_frames);
bool sound_file_rewind(struct sound_file *file);

/* After the end: fails if that came early. */
bool sound_file_check_end(const struct sound_file *file, struct error *error);

/* For 16-bit mono samples in this SF_FORMAT container, with any missing folders. NULL on failure.
 */
SNDFILE *sound_file_create(const char *path, int container, uint32_t rate_hz, struct error *error);

/* As 16-bit mono samples, with the scale that they are read with, so that those are kept exactly.
 */
bool sound_file_write(SNDFILE *handle, const float *samples, size_t n_frames, struct error *error);
