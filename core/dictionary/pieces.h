/* Cuts types into pieces: compact sets of calls, each described well by its mean. */
#pragma once
#include "core/dictionary/similarity.h"

struct pieces {
    size_t n;
    int *of_calls; /* -1 for a call in none */
    int *types;    /* of each piece, ascending */
};

/* By k-means, into at most max_pieces[type] for each type. A call's type may be -1. A piece of
 * fewer than min_calls is dropped, unless it is its type's largest. */
struct pieces pieces_cut(const struct features *features, const int *types, size_t n_types,
                         const size_t *max_pieces, size_t min_calls);
void pieces_free(struct pieces *pieces);
