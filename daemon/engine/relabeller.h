/* Keeps the stored calls up with their dictionaries: it labels them by the newest version, and
 * spreads the names of examples over them. So every reader of the store sees the same labels and
 * names, and nobody has to ask for that. */
#pragma once

#include "daemon/dictionary/dictionary_registry.h"
#include "daemon/engine/calls_file.h"
#include "daemon/system/progress.h"

struct relabeller;

struct relabeller_options {
    struct store *store;
    struct dictionary_registry *registry;
    struct calls_file *calls_file; /* may be NULL */
    enum threading threading; /* without a thread of its own, it works only when it is asked to */
    double cpu_share;         /* of one core, which it keeps to by resting */
};

/* All that the options point to is borrowed. */
struct relabeller *relabeller_create(struct relabeller_options options);
/* First finishes what takes only a moment. Accepts NULL. */
void relabeller_destroy(struct relabeller *relabeller);

/* Does what is due. One with its own thread is waited for only briefly, and only if the registry's
 * revision is no longer this one. It then goes on by itself. If the progress is cancelled, the rest
 * stays due. */
bool relabeller_catch_up(struct relabeller *relabeller, uint64_t revision,
                         struct progress *progress, struct error *error);
/* Goes over all the calls of one dictionary on the caller's thread, due or not. Writes how many. */
bool relabeller_redo_all(struct relabeller *relabeller, struct live_dictionary *live,
                         struct progress *progress, uint64_t *n_calls, struct error *error);

/* Whether a relabeller would have anything to do in this store. Failures stick to the database. */
bool relabelling_is_due(struct database *database);
