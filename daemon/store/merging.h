/* Adds the rows of other stores to one, each in a transaction of its own. The time that a store
 * takes depends on its own size, and not on how much has been added before it. */
#pragma once
#include "daemon/store/database.h"

struct merged_part {
    const char *folder;
    /* For a merged store that is going to be learned from and labelled, this is a JSON list of the
     * part's dictionaries that are to be left behind. With NULL, its types stay as they are. */
    const char *dropped_dictionaries;
    /* Adding the part sets these. They have been added to its numbers. */
    uint64_t calls_before, recordings_before;
    bool has_left_log; /* See merging_leave_log_of. */
};

/* The database may have rows already, which came from this folder. Failures stick to it. */
void merging_begin(struct database *database, const char *folder);
/* Leaves behind what users have done to this audio in the parts that follow. */
void merging_leave_log_of(struct database *database, const char *audio);
/* Refuses a part that would count something twice. `other` must be a file of today's version. */
bool merging_add(struct database *database, struct database *other, struct merged_part *part,
                 struct error *error);
/* Adds only its recordings, and so finds quickly whether one is in two parts. */
bool merging_try(struct database *database, struct database *other, const char *folder,
                 struct error *error);
