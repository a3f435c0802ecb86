/* The inside of a live dictionary, for the files of this folder that change one. */
#pragma once

#include "core/dictionary/early_types.h"
#include "core/dictionary/naming.h"
#include "daemon/dictionary/live_dictionary.h"
#include "daemon/store/edits.h"
#include "proto/dictionary_file.h"

#include <pthread.h>

/* Never changed once it is published: a change publishes another (read-copy-update). */
struct dictionary_snapshot {
    atomic_int references;
    struct dictionary *newest; /* NULL before the first version */
    struct curation curation;
    struct naming naming;
};

/* See early.h. The types are replaced under the dictionary's lock. */
struct early_state {
    struct early_types *_Atomic types; /* It may be NULL. */
    atomic_int n_reading;
    _Atomic uint64_t revision;
    atomic_bool is_imported, is_asked_for;
    atomic_int version;                 /* They were learned for this version of the dictionary, */
    atomic_size_t n_calls, n_new_calls; /* from so many calls, and so many have come since. */
};

struct live_dictionary {
    struct dictionary_identity identity;
    struct store *store;
    atomic_bool is_hubs;
    _Atomic uint64_t revision;

    struct dictionary_snapshot *_Atomic snapshot; /* replaced under the lock */
    atomic_int n_taking; /* threads between reading that pointer and taking their reference */

    /* Held through a whole change, so that changes are saved in the order they are made. */
    pthread_mutex_t lock;
    struct history history;
    struct issued issued;
    struct examples examples;
    struct early_state early;
};

/* These need no lock. */
struct dictionary_snapshot *snapshot_take(struct live_dictionary *live);
void snapshot_release(struct dictionary_snapshot *snapshot);

/* The rest are called under the lock. */

/* What this version and the present history amount to. */
struct dictionary_snapshot *snapshot_create(const struct live_dictionary *live,
                                            struct dictionary *newest);

/* Takes over the snapshot. */
void live_dictionary_publish(struct live_dictionary *live, struct dictionary_snapshot *snapshot);

/* Takes over both. It saves first, so that no call is stored with a label before that label is. */
void live_dictionary_commit(struct live_dictionary *live, struct transaction *transaction,
                            struct dictionary_snapshot *snapshot);

/* Takes over the transaction. `training_set` is what it was learned from here, or NULL. */
void live_dictionary_commit_version(struct live_dictionary *live, struct dictionary *dictionary,
                                    const struct training_set *training_set,
                                    struct transaction *transaction);

/* To the history and to the transaction, as a change that cannot be undone. */
void live_dictionary_add_fixed_edits(struct live_dictionary *live, const char *action,
                                     const struct edit *edits, size_t n_edits,
                                     struct transaction *transaction);
