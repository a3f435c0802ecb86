/* Lets libsndfile read samples that are in memory. */
#pragma once
#include <sndfile.h>

struct held_samples;

/* Writes the handle, or NULL on failure. The caller frees the result once the handle is closed. */
struct held_samples *held_samples_open(const void *samples, size_t bytes, SF_INFO *info,
                                       SNDFILE **handle);
