/* Sparse subspace clustering with outliers (Wang, Mundnich, Knoll, Levitt and Narayanan, ICASSP
 * 2020), and the two baselines of that paper.
 *
 * Outliers are set aside (inliers.h), each other call is coded by the rest (coding.h), and the
 * graph of those codes (graph.h) is cut by spectral clustering (spectral.h). Unlike in the paper,
 * the number of types can be found, by cutting too finely and merging (merging.h). */
#pragma once
#include "core/dictionary/memo.h"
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
    double lambda; /* the LASSO's L1 penalty */
};

/* Types are made of pieces: compact groups, each described well by its mean. */
struct clustering {
    size_t n_types, n_pieces;
    int *pieces;       /* the piece of each call; -1 for an outlier */
    int *piece_types;  /* the type of each piece; -1 for an empty one */
    size_t n_distinct; /* calls, with copies counted once */
    /* The subspace similarity between the distinct inliers, and which call each node is. */
    struct graph graph;
    size_t *node_calls;
};

/* The previous version's labels, which bias merging so that types stay stable. */
struct prior {
    const int *labels; /* one for each call */
    size_t n_distinct; /* calls that it was learned from */
};

/* Needs at least one call, and finds at least one type. `prior` may be NULL. */
struct clustering cluster_calls(const struct features *features,
                                const struct clustering_settings *settings,
                                const struct prior *prior);
/* The same, with what the last clustering has left in `memo`. An id stands for one call for good.
 */
struct clustering cluster_calls_again(const struct features *features,
                                      const struct clustering_settings *settings,
                                      const struct prior *prior, struct memo *memo,
                                      const uint64_t *ids);
void clustering_free(struct clustering *clustering);

/* Each call's type, which the caller frees. An outlier joins the most similar centroid. Fills in
 * `centroids`, which the caller frees too. */
int *clustering_types(const struct clustering *clustering, const struct features *features,
                      struct features *centroids);

/* The paper's measure of quality: the harmonic mean of the cosine distances between centroids.
 * NaN for fewer than two. */
double centroid_distance(const struct features *centroids);
