/* Compares a report's calls with another dictionary, such as a tutor's. These fill the tables of
 * heard.sql that imitation.sql reads. Failures stick to the database. */
#pragma once
#include "daemon/dictionary/gallery.h"
#include "proto/dictionary_file.h"

/* Its types as its user left them: merged, and without those that were rejected. */
struct other_dictionary {
    struct dictionary *dictionary;
    enum preset preset;
};

/* Release the dictionary in it afterwards. */
bool imitation_read(struct database *database, const char *path, struct other_dictionary *other,
                    struct error *error);

/* Does nothing if the two cannot be compared. */
void imitation_match(struct database *database, const struct other_dictionary *other,
                     struct live_dictionary *live, const struct gallery *gallery);
