/* Sparse subspace clustering with outliers (Wang, Mundnich, Knoll, Levitt and Narayanan, ICASSP
 * 2020), and the two baselines of that paper. */
#pragma once
#include "core/dictionary/graph.h"
#include "core/dictionary/similarity.h"

enum {
    MIN_SETTLED_CALLS = 500, /* types found in fewer distinct calls are provisional */
};

enum method {
    METHOD_LASSO,
    METHOD_PURSUIT,
    METHOD_COSINE_SPECTRAL,
    METHOD_KMEANS,
    N_METHODS,
};

struct clustering_settings {
    enum method method;
    size_t size; /* the number of types; 0 to find it, which k-means cannot */
    double tau;  /* a call less similar than this to every other is an outlier; 0: from the data */
    double lambda;
};

/* Types are made of pieces: compact groups, each described well by its mean. */
struct clustering {
    size_t n_types, n_pieces;
    int *pieces;       /* of each call; -1 for an outlier */
    int *piece_types;  /* -1 for an empty piece */
    size_t n_distinct; /* calls, with copies counted once */
    /* The subspace similarity between the distinct inliers, and which call each node is. */
    struct graph graph;
    size_t *node_calls;
};

/* What the previous dictionary decided. */
struct precedent {
    const int *labels; /* of each call */
    size_t n_distinct; /* calls that it was learned from */
};

/* Needs at least one call, and finds at least one type. `precedent` may be NULL. */
struct clustering cluster_calls(const struct features *features,
                                const struct clustering_settings *settings,
                                const struct precedent *precedent);
void clustering_free(struct clustering *clustering);

/* Each call's type, which the caller frees. An outlier joins the most similar centroid. Fills in
 * `centroids`, which the caller frees too. */
int *clustering_types(const struct clustering *clustering, const struct features *features,
                      struct features *centroids);

/* The paper's measure of quality: the harmonic mean of the cosine distances between centroids.
 * NaN for fewer than two. */
double centroid_distance(const struct features *centroids);
