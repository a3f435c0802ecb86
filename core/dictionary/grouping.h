/* Finds the groups of calls that stand apart, and so their number.
 *
 * Calls of one subspace are coded by each other (Elhamifar and Vidal, 2009). So groups merge,
 * starting from single calls, until each keeps nearly all of its codes to itself. That can also
 * happen by chance, so a group must then lie at a gap from all larger ones as well. */
#pragma once
#include "core/dictionary/graph.h"
#include "core/dictionary/inliers.h"

struct grouping {
    float min_link_share; /* a group merges into another that takes so much of its links */
    double min_gap;       /* in units of a call's spacing (inliers.h) */
    /* Which group each node was in at the last learning, 0 if in none; or NULL. Without that,
     * groups near a limit would split and merge again at every relearn. */
    const int *previous;
    bool is_settled; /* whether that learning had enough calls to be trusted further */
};

/* Writes each node's group, counted from 0, or -1 where the group is too small to be a type.
 * Returns how many there are, which is at least 1. */
size_t groups_find(const struct gram *gram, const struct graph *graph,
                   const struct inliers *inliers, const struct grouping *grouping, int *groups);

/* The fewest calls that make a type, among so many. */
double min_type_calls(double n_calls);
