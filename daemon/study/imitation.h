/* Compares a report's calls with the dictionary of --against, which is called the tutor here. */
#pragma once
#include "core/dictionary/curation.h"
#include "core/stats/likeness.h"
#include "daemon/dictionary/gallery.h"

/* The tutor's types are as its user left them: merged, and without those that were rejected. */
struct tutor_dictionary {
    const char *path;
    struct dictionary *dictionary;
    enum preset preset;
    struct tutor usage;
    struct type_curation *types; /* in the order in which `usage` numbers them */
    bool has_order;              /* the file says how often each type followed each other one */
};

/* `tutor` starts as all zeros. Call imitation_free afterwards, whether this succeeds or not. */
bool imitation_read(const char *path, struct tutor_dictionary *tutor, struct error *error);
void imitation_free(struct tutor_dictionary *tutor);

/* Adds the tutor's nearest type for each of the dictionary's prototypes to temp.prototype_matches.
 * Does nothing if the two dictionaries cannot be compared. */
void imitation_match(struct database *database, const struct tutor_dictionary *tutor,
                     struct live_dictionary *live, const struct gallery *gallery);

/* Adds each animal's two scores of likeness to temp.rarefied, from its calls of the dictionaries
 * that were matched. Fails if there are no such calls. */
bool imitation_score(struct database *database, const struct tutor_dictionary *tutor,
                     struct error *error);
