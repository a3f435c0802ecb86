/* The output folder of analyze. An earlier result there is replaced only by a whole one, which is
 * made in a folder within it. */
#pragma once
#include "daemon/system/files.h"

/* A dashboard has the next result made here, within the folder that it serves. */
#define NEXT_RESULT_FOLDER "next" PARTIAL_ENDING

/* What becomes of a result that is there already. One that was never finished is replaced, unless
 * it is added to. */
enum earlier_result {
    EARLIER_REFUSED,
    EARLIER_REPLACED,
    EARLIER_ADDED_TO,
};

struct results {
    const char *folder;
    char *working_folder; /* where the new result is made */
    int lock_fd;          /* of `folder`, while an earlier result is to be replaced; otherwise -1 */
    bool is_added_to;     /* in its own place */
    bool was_finished;    /* once, even if a run that added to it was then interrupted */
    bool is_unfinished;   /* now */
};

/* Refuses a daemon's state and a store in use.
 * The path is borrowed. Whether it succeeds or not, close it afterwards. */
bool results_open(struct results *results, const char *folder, enum earlier_result fate,
                  struct error *error);
void results_close(struct results *results);

/* Both once the new result's store is closed. */

/* Puts it in place. An earlier one is deleted, or kept as a backup if a user has worked on it. */
bool results_finish(const struct results *results, bool has_every_file, struct error *error);
void results_discard(const struct results *results);

/* Puts the finished result in NEXT_RESULT_FOLDER in place of the folder's own, in the same way. */
bool results_take_next(const char *folder, struct error *error);
