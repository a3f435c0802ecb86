/* The hub's dictionaries that this host's cages label with. Which dictionary has a name is known
 * only once the hub has published it, and changes if the hub is replaced. */
#pragma once
#include "daemon/pipeline/library.h"

struct following {
    char name[2 * NAME_BYTES];
    enum preset preset;
    struct lexicon *_Atomic lexicon; /* NULL until the first has come */
    struct following *next;
};

/* Finds it in the list, or adds it in front. One thread at a time; any may read the list.
 * Failures stick to the database. */
struct following *following_for(struct following *_Atomic *list, const struct cage_config *cage,
                                struct library *library, struct database *database);
void following_free_all(struct following *list);

/* Takes in a dictionary file from the hub. One thread at a time. */
bool following_take(struct following *following, const char *text, struct library *library,
                    struct store *store, struct error *error);
