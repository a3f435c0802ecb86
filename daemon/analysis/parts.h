/* The parts of a merge: the results whose calls take the place of those that analyze would find. */
#pragma once
#include "daemon/analysis/analysis.h"
#include "daemon/store/merging.h"

struct part {
    struct merged_part merged; /* It owns its list of dictionaries. */
    bool has_users_work;
    double last_change_s; /* It is NaN without any. */
};

struct parts {
    struct part *items;
    size_t n;
    /* These describe the files that the parts were made from, in order. */
    struct paths files;
    uint64_t *file_bytes;
    size_t *file_of_recording; /* It is in the order of the merged recordings. */
    size_t n_recordings;
    double audio_s;
    struct vocabulary grown; /* These dictionaries have got calls that they had not labelled. */
};

/* Reads all but their calls, and refuses results that cannot be one. `settings` are those that a
 * recording gets from the plan. Whether it succeeds or not, free the parts afterwards. */
bool parts_survey(struct parts *parts, const struct analysis_plan *plan, const char *settings,
                  struct error *error);
void parts_free(struct parts *parts);
