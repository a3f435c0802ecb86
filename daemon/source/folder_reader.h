/* Does all the reading of one folder, on a thread of its own, which is called "folder".
 *
 * A call on a network share that has hung may never return. So nothing waits long for this thread,
 * no watchdog watches it, and it is left behind if it does not end. One other thread at a time
 * gives it a task, and may use the fields below only while folder_reader_wait says that it is idle.
 */
#pragma once
#include "daemon/source/file_survey.h"
#include "daemon/source/folder_listing.h"

struct folder_reader {
    struct folder_listing *listing;
    bool is_scanned; /* The last scan went well. Otherwise `failure` says why not. */
    struct source_failure failure;
    struct file_survey survey;
    /* The surveyed file's latest block, which has no frames at the end. */
    float *samples;
    size_t n_frames;
    uint64_t first_frame;
};

struct folder_reader *folder_reader_create(const struct source_config *source);
/* It may be busy. */
void folder_reader_destroy(struct folder_reader *reader);

/* Each of these begins a task, and returns at once. A scan closes the surveyed file. */
void folder_reader_scan(struct folder_reader *reader);
void folder_reader_survey(struct folder_reader *reader, const struct file_version *version,
                          bool reads_unfinished);
void folder_reader_read(struct folder_reader *reader);

/* Waits up to this long, and returns whether it is idle. */
bool folder_reader_wait(struct folder_reader *reader, double seconds);

/* While it is busy: fails if the disk has been silent for so long. */
bool folder_reader_check_answers(const struct folder_reader *reader, double patience_s,
                                 struct source_failure *failure);
