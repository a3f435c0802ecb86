/* The output folder of analyze. An earlier result there is replaced only by a whole one, which is
 * made in a folder within it. */
#pragma once
#include "core/error.h"

struct results {
    const char *folder;
    char *working_folder; /* where the new result is made */
    int lock_fd;          /* of `folder`, while an earlier result is there; otherwise -1 */
    bool replaces_unfinished;
};

/* Refuses a daemon's state, a store in use, and without `may_replace` any result that is finished.
 * The path is borrowed. Whether it succeeds or not, close it afterwards. */
bool results_open(struct results *results, const char *folder, bool may_replace,
                  struct error *error);
void results_close(struct results *results);

/* Both once the new result's store is closed. */

/* Puts it in place. An earlier one is deleted, or kept as a backup if a user has worked on it. */
bool results_finish(const struct results *results, bool has_every_file, struct error *error);
void results_discard(const struct results *results);
