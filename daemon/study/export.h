/* Writes the calls of a selection for other tools, row by row, so that memory does not grow with
 * them. */
#pragma once
#include "daemon/study/study.h"
#include "proto/export_formats.h"

bool export_knows(const char *format);
bool export_tables(struct study *study, const char *format, struct error *error);

/* A table for each file that was analysed, or was recorded live, in that file's own times. */
bool export_per_audio_file(struct study *study, const struct format *format, struct error *error);

/* The clips that are still kept, each with GUANO metadata. */
bool export_clips(struct study *study, struct error *error);
