/* Writes the calls of a selection for other tools, row by row, so that memory does not grow with
 * them. */
#pragma once
#include "daemon/study/study.h"
#include "proto/export_formats.h"

bool export_knows(const char *format);
/* Lists the chosen calls in temp.exported, which the two functions below read, and writes them. */
bool export_tables(struct study *study, const char *format, struct error *error);

/* Writes a table for each file that was analysed or recorded, in that file's own times. */
bool export_per_audio_file(struct study *study, const struct format *format, struct error *error);

/* Writes the clips that are still kept, each with GUANO metadata. */
bool export_clips(struct study *study, struct error *error);
