/* Finds the number of types by agglomerative clustering: groups of pieces merge, best pair first,
 * while a pair scores above 1.
 *
 * The score rises with the affinity between two groups, and falls with the distance between their
 * means. Distance alone would split a type that varies widely; affinity shows that there is no gap
 * in it. */
#pragma once
#include "core/dictionary/graph.h"

#include <stdbool.h>

struct merging {
    /* Groups merge when the share of the smaller one's affinity that goes to the other exceeds
     * this, times the square of the cosine distance between their means. */
    double min_link_ratio;
    double min_distance; /* cosine distance; nearer groups merge even with no affinity */

    /* A small group has few neighbours of its own, and so more of its affinity leaves it by chance.
     * If set, the share is weighed by the square root of the smaller group's size. */
    bool weighs_by_size;
    const float *copies; /* how many calls each node stands for */
    double min_copies;   /* a group that stands for fewer calls always merges */
    /* The label that the previous version gives each piece, or NULL. */
    const int *previous_labels;
    /* The score of two groups with one previous label is multiplied by the first, and that of
     * others divided by the second. Without them, types near the threshold would split and merge
     * again at every relearn. */
    double together_hysteresis, apart_hysteresis;
};

/* `pieces` gives each node's piece, from 0 to n_pieces - 1. Writes to `types` the type of each
 * piece, counted from 0 without holes, or -1 for a piece with no nodes. Returns how many types. */
size_t merge_pieces(const struct gram *gram, const struct graph *graph, const int *pieces,
                    size_t n_pieces, const struct merging *merging, int *types);
