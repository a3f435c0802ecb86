/* Brings a table of annotations into true times. A table of a time-expanded file or a T.WAV may be
 * in those already, or in the times that a sound editor shows; see proto/timeline.h. No format says
 * which, so the rows are compared, in both readings, with the calls that are detected in the audio.
 */
#pragma once
#include "core/spectrum/detector_config.h"
#include "daemon/analysis/annotation_tables.h"
#include "proto/timeline.h"

enum table_times {
    TABLE_TIMES_UNSAID,
    TABLE_TIMES_TRUE,
    TABLE_TIMES_EDITOR,
};

/* Reads the option --table-times. The text may be NULL. */
bool table_times_parse(const char *text, enum table_times *times, struct error *error);

/* `detected` has the recording's calls in true times and in order of onset. It is not used if the
 * user has `said` what the times are. Fails if they cannot be told. */
bool table_times_make_true(struct annotation_table *table, const struct timeline *timeline,
                           enum table_times said, const struct intervals *detected,
                           struct error *error);

/* A sound file that has not been searched for calls. */
struct unsearched_file {
    const char *path;
    struct timeline timeline;
    const struct detector_config *detector; /* which must fit its rate */
    int first_channel;                      /* to which rows without a channel belong */
};

/* Does the same, and first detects the file's calls if they are needed. */
bool table_times_make_true_by_search(struct annotation_table *table,
                                     const struct unsearched_file *file, enum table_times said,
                                     struct error *error);
