/* What an AudioMoth puts in its files. One that records on a trigger leaves out the silence
 * between, and writes a short block in its place that says how long that was. */
#pragma once
#include "proto/timeline.h"

#include <sndfile.h>
#include <stdbool.h>
#include <stddef.h>

/* NaN unless its comment tells. */
double audiomoth_start_time_s(SNDFILE *handle);

/* Whether the file is one of the pieces into which AudioMoth's splitter or expander has cut a
 * recording. Both replace the comment that had the time and its zone. */
bool audiomoth_is_piece(SNDFILE *handle);

/* By its comment, or a name that ends in T.WAV. */
bool audiomoth_may_skip(SNDFILE *handle, const SF_INFO *info, const char *path);

/* Reads to the end of the file. The caller frees them. */
struct skip *audiomoth_find_skips(SNDFILE *handle, size_t *count);
