/* Keeps what users have decided through relearning. A held type (curation.h) keeps its label and
 * its prototypes, and so do types of different names that the clustering would join. Its calls are
 * clustered with the rest, but their pieces are then dropped, unless they are unlike those
 * prototypes and so a newcomer. */
#pragma once
#include "core/dictionary/cluster.h"
#include "core/dictionary/curation.h"
#include "core/dictionary/pieces.h"

struct held_types {
    const struct dictionary *previous;
    const struct type_match *matches; /* of each call, by the previous version */
    size_t n_calls;
    struct clustering *clustering;
    int *heirs;    /* for each previous entry, the type that has most of its calls, or -1 */
    bool *is_held; /* for each previous entry; NULL without a curation */
    bool copies;   /* their prototypes */
};

/* Where prototypes cannot be copied, as from another shaping, it gives each held type's calls a
 * type of their own in the clustering. `previous` and its matches are unused if `curation` is NULL.
 */
struct held_types held_types_find(const struct dictionary *previous,
                                  const struct curation *curation, const struct type_match *matches,
                                  const struct features *calls, struct clustering *clustering);
void held_types_free(struct held_types *held);

/* The next version's prototypes and entries, from `learned`, which has a prototype for each piece.
 * Only held entries have a label yet, and a prototype's label is the index of its entry. Writes
 * each entry's type in the clustering to *types, which the caller frees, or -1 if it is held. */
struct dictionary *held_types_keep(const struct held_types *held, const struct pieces *pieces,
                                   const struct dictionary *learned, int **types);
