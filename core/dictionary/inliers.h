/* Chooses the calls to cluster: one of each set of copies, and no outliers. As in Wang et al.
 * (ICASSP 2020), an outlier is a call whose similarity to every other is below tau. Copies would
 * code only each other, and so split the graph into tiny components. */
#pragma once
#include "core/dictionary/similarity.h"

enum {
    COMMON_ONE_IN = 10, /* see is_common */
    MIN_COMMON_COPIES = 3,
};

struct inliers {
    size_t n;          /* at least 1 */
    size_t *calls;     /* ascending */
    float *copies;     /* how many calls each stands for */
    int *nodes;        /* for every call, the inlier that stands for it, or -1 */
    size_t n_distinct; /* inliers and outliers */
};

/* Needs at least one call. With tau 0, a fixed share of the calls are the outliers: those least
 * similar to any other. */
struct inliers inliers_find(const struct features *features, const struct gram *gram, double tau);
void inliers_free(struct inliers *inliers);

/* Whether the copies of one sound are so large a share of all calls that it can be a type, even
 * with no similar call. */
static inline bool is_common(double n_copies, double n_calls)
{
    return n_copies >= MIN_COMMON_COPIES && n_copies >= n_calls / COMMON_ONE_IN;
}
