/* Chooses the calls to cluster: one of each set of copies, and no outliers. Copies would code only
 * each other, and so break the graph into crumbs. */
#pragma once
#include "core/dictionary/similarity.h"

struct inliers {
    size_t n;          /* at least 1 */
    size_t *calls;     /* ascending */
    float *copies;     /* how many calls each stands for */
    int *nodes;        /* for every call, the inlier that stands for it, or -1 */
    size_t n_distinct; /* inliers and outliers */
};

/* With tau 0, the few calls that are least like any other are the outliers. */
struct inliers inliers_find(const struct features *features, const struct gram *gram, double tau);
void inliers_free(struct inliers *inliers);

/* One sound that is this much of what was heard can be a type, though nothing else is like it. */
static inline bool is_common(double n_copies, double n_calls)
{
    return n_copies >= 3 && n_copies >= n_calls / 10;
}
