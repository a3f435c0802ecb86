/* Song is individual, so in a run of analyze each bird has a dictionary of its own. */
#pragma once
#include "core/vocabulary.h"
#include "daemon/capture/cage.h"

/* Starts as all zeros. */
struct animal_dictionaries {
    struct vocabulary animals; /* in lower case; empty text for files that name none */
    struct live_dictionary **dictionaries;
    size_t capacity;
};

/* Gives the path the dictionary for a recording with these keys, which may be NULL. An animal that
 * the store has already keeps its dictionary. Does nothing for a cage that has only one. */
bool animal_dictionaries_choose(struct animal_dictionaries *self, const struct cage *cage,
                                const char *metadata, struct call_path *path, struct error *error);
void animal_dictionaries_free(struct animal_dictionaries *self);
