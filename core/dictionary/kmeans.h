/* k-means by Lloyd's algorithm, with greedy k-means++ seeding (Arthur and Vassilvitskii, 2007). */
#pragma once
#include <stddef.h>

enum {
    USUAL_KMEANS_RUNS = 4,
};

struct points {
    const float *values; /* one point after another */
    size_t n, dimensions;
};

/* Puts each point in one of 0 < k <= n groups: the best of several runs, from a fixed random seed.
 * A group can be left empty if points coincide. Returns the sum of squared distances. */
double kmeans(struct points points, size_t k, int n_runs, int *groups);

/* The same in one run, from the groups given. A point may start in none, as -1. */
double kmeans_refine(struct points points, size_t k, int *groups);
