/* The hub's dictionaries that this host's cages label with. Which dictionary has a name is known
 * only once the hub has published it, and changes if the hub is replaced. */
#pragma once
#include "daemon/dictionary/dictionary_registry.h"

struct hub_dictionary {
    char name[2 * NAME_BYTES];
    enum preset preset;
    struct live_dictionary *_Atomic live; /* NULL until the first has come */
    struct hub_dictionary *next;
};

/* Finds it in the list, or adds it in front. One thread at a time; any may read the list.
 * Failures stick to the database. */
struct hub_dictionary *hub_dictionary_for(struct hub_dictionary *_Atomic *list,
                                          const struct cage_config *cage,
                                          struct dictionary_registry *registry,
                                          struct database *database);
void hub_dictionary_free_all(struct hub_dictionary *list);

/* Takes the version and the edits of a dictionary file from the hub in place of its own, unless
 * that is older. One thread at a time. */
bool hub_dictionary_take(struct hub_dictionary *followed, const char *text,
                         struct dictionary_registry *registry, struct error *error);
