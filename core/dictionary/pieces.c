#include "core/dictionary/pieces.h"

#include "core/memory.h"
#include "core/numbers.h"

#include <stdlib.h>

static void cut_type(const struct features *features, const size_t *members, size_t n, size_t k,
                     size_t min_calls, int type, struct pieces *pieces)
{
    if (!k)
        return;
    int *groups = NEW_ARRAY(int, n);
    if (k > 1) {
        struct features own = features_select(features, members, n);
        features_kmeans(&own, k, 1, groups);
        features_free(&own);
    }
    float *sizes = NEW_ARRAY(float, k);
    for (size_t i = 0; i < n; i++)
        sizes[groups[i]]++;
    float min_size = smaller((float)min_calls, sizes[vector_peak(sizes, k)]);
    for (int group = 0; group < (int)k; group++) {
        bool is_kept = sizes[group] >= min_size;
        for (size_t i = 0; i < n; i++)
            if (groups[i] == group)
                pieces->of_calls[members[i]] = is_kept ? (int)pieces->n : -1;
        if (is_kept)
            pieces->types[pieces->n++] = type;
    }
    free(sizes);
    free(groups);
}

struct pieces pieces_cut(const struct features *features, const int *types, size_t n_types,
                         const size_t *max_pieces, size_t min_calls)
{
    struct pieces pieces = {.of_calls = memory_copy(types, features->n, sizeof *types),
                            .types = NEW_ARRAY(int, features->n)};
    size_t *members = NEW_ARRAY(size_t, features->n);
    for (int type = 0; type < (int)n_types; type++) {
        size_t n = list_members(types, features->n, type, members);
        cut_type(features, members, n, size_min(n, max_pieces[type]), min_calls, type, &pieces);
    }
    free(members);
    return pieces;
}

void pieces_free(struct pieces *pieces)
{
    free(pieces->of_calls);
    free(pieces->types);
}
