/* The identity of a recording's audio: a hash (XXH3, 128 bits) of all its decoded samples. So it
 * stays the same when a file is renamed, tagged, or converted without loss. */
#pragma once

#include "daemon/audio/sound_file.h"

/* In hexadecimal; empty if it is not known. */
struct audio_hash {
    char text[33];
};

/* A file's size, inode and times. While they stay the same, its audio does. Empty if there is no
 * such file. */
struct file_stamp {
    char text[96];
};

struct file_stamp file_stamp_of(const char *path);
/* Returns the size that the text of a stamp has. */
uint64_t file_stamp_bytes(const char *text);

/* Hashes a file while it is being read anyway. */
struct audio_hasher;
struct audio_hasher *audio_hasher_start(void);
/* Reads as sound_file_read does, which must be from the start and with no seek. */
size_t audio_hasher_read(struct audio_hasher *hasher, struct sound_file *file, float *frames,
                         size_t n_frames);
/* Frees the hasher. */
struct audio_hash audio_hasher_finish(struct audio_hasher *hasher, const struct sound_file *file);

/* Reads the file through, unless it is among the latest that were hashed so. Any thread. */
struct audio_hash audio_hash_of_file(const char *path);
