/* All of a cage's audio, as FLAC files of ten minutes. A file never spans a gap, so times within it
 * are right. Use from one thread. */
#pragma once
#include "daemon/audio/audio_chunk.h"

/* Starts as all zeros. */
struct continuous_audio {
    struct flac_file *files; /* the latest of each cage */
    size_t n_files, capacity;
};

/* Changes the chunk's samples. */
bool continuous_audio_write(struct continuous_audio *audio, const char *store_folder,
                            struct audio_chunk *chunk, struct error *error);
void continuous_audio_close(struct continuous_audio *audio);

/* A file that has been written. */
struct continuous_file {
    const char *name; /* without its folder or ending */
    uint64_t recording, first_frame;
};

void continuous_audio_list(const char *store_folder, const char *cage,
                           void (*visit)(void *user, const struct continuous_file *file),
                           void *user);

/* The caller frees it. */
char *continuous_audio_path(const char *store_folder, const char *cage,
                            const struct continuous_file *file);

/* The disk that a frame of the cage takes, going by its newest whole file. With none, a guess. */
double continuous_audio_frame_mb(const char *store_folder, const char *cage);
