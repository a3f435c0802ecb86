/* Chooses the calls to cluster: one of each set of copies, and no outliers. As in Wang et al.
 * (ICASSP 2020), an outlier is a call whose similarity to every other is below tau. Copies would
 * code only each other, and so split the graph into tiny components. */
#pragma once
#include "core/dictionary/similarity.h"

enum {
    MIN_TYPE_CALLS = 5,
};

struct inliers {
    size_t n;      /* at least 1 */
    size_t *calls; /* ascending */
    /* How many calls each counts as. In a looped playback every sound has as many copies, and so
     * counts once, unless it is a large share of all. */
    float *weights;
    /* The distance within which each has enough neighbours to make a type. */
    float *spacings;
    int *nodes;        /* for every call, the inlier that stands for it, or -1 */
    size_t n_distinct; /* inliers and outliers */
};

/* Needs at least one call. With tau 0, the outliers are chosen by their
 * spacings. */
struct inliers inliers_find(const struct features *features, const struct gram *gram, double tau);
/* Of a call whose last such neighbour is this similar. */
float spacing_of(enum shaping shaping, float similarity);
void inliers_free(struct inliers *inliers);
