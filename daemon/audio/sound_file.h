/* Reads sound files as recorders leave them. Use each from one thread at a time. */
#pragma once
#include "core/error.h"
#include "daemon/audio/audiomoth.h"
#include "daemon/audio/start_time.h"

struct recording;

struct sound_file {
    uint32_t rate_hz; /* the true one, if the file is time-expanded */
    uint32_t header_rate_hz;
    int channels;
    uint64_t n_frames; /* with those that its recorder skipped; 0 if it cannot be told */
    uint64_t n_skipped_frames;
    struct start_time start;
    bool has_16_bits;
    bool has_headroom;  /* its floats go beyond full scale, so that loud noise need hide nothing */
    bool was_unclosed;  /* its recorder never wrote the length */
    uint64_t end_frame; /* of the latest read, counted like n_frames */

    SNDFILE *handle;
    uint64_t n_read; /* as the file holds them */
    int64_t n_missing_bytes;
    float gain; /* that makes full scale 1 */
    struct skip *skips;
    size_t n_skips, next_skip;
    struct held_samples *held; /* It is NULL for a file on a disk. */
};

/* The endings of the names of sound files. The list ends with NULL. */
extern const char *const sound_endings[];

/* The length of the first ending that the name has, or 0. */
size_t ending_length(const char *name, const char *const *endings);

/* `time_expansion` 0 leaves it to the metadata. NULL on failure. */
struct sound_file *sound_file_open(const char *path, double time_expansion, struct error *error);
/* The same for one that is known to last this long. If its header agrees it has no skips, and so is
 * not read through for them. */
struct sound_file *sound_file_reopen(const char *path, uint64_t n_frames, struct error *error);
/* The same for bare interleaved samples in this SF_FORMAT encoding, which it borrows. */
struct sound_file *sound_file_of_memory(const void *samples, size_t bytes, int encoding,
                                        uint32_t rate_hz, int channels, struct error *error);
void sound_file_close(struct sound_file *file);

/* Interleaved, and never across what the recorder skipped. Returns 0 at the end. */
size_t sound_file_read(struct sound_file *file, float *frames, size_t n_frames);
bool sound_file_rewind(struct sound_file *file);
/* To this frame, counted like n_frames; or past it, if the recorder skipped it. */
bool sound_file_seek(struct sound_file *file, uint64_t frame);

/* Tells one recording from any other, wherever its file lies and whatever its header says. */
uint64_t sound_file_fingerprint(const struct sound_file *file, const char *path);

/* The result borrows the skips of the file. */
struct timeline sound_file_timeline(const struct sound_file *file);

/* Returns what the file itself tells of its recording. That borrows `path` as its source, and the
 * caller frees its path and skips. */
struct recording sound_file_describe(const struct sound_file *file, const char *path);

/* After the end: fails if that came early. */
bool sound_file_check_end(const struct sound_file *file, struct error *error);

/* For 16-bit samples in this SF_FORMAT container, with any missing folders. NULL on failure. */
SNDFILE *sound_file_create(const char *path, int container, uint32_t rate_hz, int channels,
                           struct error *error);

/* Whether the file's header names squeakd as the program that made it. */
bool sound_file_is_signed(const char *path);
/* After the samples, so that those begin where they do in a plain WAV file. */
void sound_file_sign(SNDFILE *handle);
/* Both take interleaved samples. Floats get the scale that 16 bits are read with, so that those are
 * kept exactly. */
bool sound_file_write_16_bits(SNDFILE *handle, const short *samples, size_t n_samples,
                              struct error *error);
bool sound_file_write(SNDFILE *handle, const float *samples, size_t n_samples, struct error *error);
