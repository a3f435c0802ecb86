/* Finds the number of types: small pieces are joined for as long as two belong together.
 *
 * Two groups belong together when many of their calls code each other, and the more so the more
 * alike their means are. A type that varies widely has no gap in it; two types do. */
#pragma once
#include "core/dictionary/graph.h"

struct merging {
    /* Groups join when the share of the smaller one's affinity that goes to the other exceeds
     * this, times the square of the cosine distance between their means. */
    double link_per_distance;
    double min_distance; /* nearer groups join however the codes fell */
    const float *copies; /* how many calls each node stands for */
    double min_copies;   /* a group that stands for fewer joins another in any case */
    /* The label that the previous dictionary gives each piece, or NULL. So that types do not come
     * and go by chance, groups of one label attract `hysteresis` times more, and others
     * `reluctance` times less. */
    const int *earlier_labels;
    double hysteresis, reluctance;
};

/* `pieces` gives each node's piece, from 0 to n_pieces - 1. Writes to `types` the type of each
 * piece, counted from 0 without holes, or -1 for a piece with no nodes. Returns how many types. */
size_t merge_pieces(const struct gram *gram, const struct graph *graph, const int *pieces,
                    size_t n_pieces, const struct merging *merging, int *types);
