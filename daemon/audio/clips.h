/* The folder of clips, one WAV file for each call, and its quota. */
#pragma once
#include "daemon/audio/audio_chunk.h"

/* Where a call's clip is, if it has one. The caller frees it. */
char *clip_path(const char *store_folder, uint64_t call);

/* The whole WAV file, which the caller frees; or NULL. */
char *clip_read(const char *store_folder, uint64_t call, size_t *bytes);

/* The rest are for one thread. */

bool clip_write(const char *store_folder, const struct audio_chunk *chunk, struct error *error);
size_t clip_frames(size_t bytes);
double clip_size_mb(const struct audio_chunk *chunk);

double clips_size_mb(const char *store_folder);

/* Deletes the oldest clips, but no type's examples, until so much is freed. Returns how much was.
 */
double clips_evict(const char *store_folder, double wanted_mb);
