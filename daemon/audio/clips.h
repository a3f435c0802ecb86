/* The folder of clips, one WAV file for each call, and its quota. Use from one thread. */
#pragma once
#include "core/error.h"

#include <stdint.h>

enum {
    MAX_CLIP_BYTES = 32 << 20,
};

/* Where a call's clip is, if it has one. The caller frees it. */
char *clip_path(const char *store_folder, uint64_t call);

double clips_size_mb(const char *store_folder);

/* Deletes the oldest clips, but no type's examples, until so much is freed. Returns how much was.
 */
double clips_evict(const char *store_folder, double wanted_mb);
