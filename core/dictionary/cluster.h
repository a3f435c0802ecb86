/* Sparse subspace clustering with outliers (Wang, Mundnich, Knoll, Levitt and Narayanan, ICASSP
 * 2020), and the two baselines of that paper.
 *
 * Outliers are set aside (inliers.h), each other call is coded by the rest (coding.h), and the
 * graph of those codes (graph.h) is cut by spectral clustering (spectral.h). Unlike in the paper,
 * the number of types can be found: the graph is then cut where it comes apart (grouping.h), and a
 * continuum of whistles is divided further (continuum.h). */
#pragma once
#include "core/dictionary/dictionary.h"
#include "core/dictionary/memo.h"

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

struct found_type {
    enum standing standing;
    struct traits centre; /* of a part of a continuum */
    /* The lower type that it parted from, or -1, and the call at which it did (development.h). */
    int parent;
    size_t first_call;
};

struct clustering {
    int *types; /* of each call; -1 for an outlier */
    struct found_type *found;
    size_t n_types, capacity;
    size_t n_distinct; /* calls, with copies counted once */
};

/* What the previous version makes of each call, which is favoured so that types stay stable. */
struct prior {
    const int *labels;
    const int *groups; /* the same for all types that came from one group; 0 for an outlier */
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
/* Returns its number. */
int clustering_add_type(struct clustering *clustering, struct found_type type);
/* The last type takes the number of the one that goes. */
void clustering_join_types(struct clustering *clustering, size_t n_calls, int gone, int kept);

/* Each call's type, which the caller frees. An outlier joins the most similar centroid. Fills in
 * `centroids`, which the caller frees too. */
int *clustering_types(const struct clustering *clustering, const struct features *features,
                      struct features *centroids);

/* The paper's measure of quality: the harmonic mean of 1 less the similarity between centroids.
 * NaN for fewer than two. */
double centroid_distance(const struct features *centroids);
