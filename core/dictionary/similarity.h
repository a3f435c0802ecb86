/* The similarity of two calls. The learner and live labelling share this one definition.
 *
 * It is the cosine of two unit vectors made from the patches, as in Wang et al. (ICASSP 2020),
 * times a near-Gaussian kernel on their traits (shaping.h). Each factor is positive semidefinite,
 * and so is their product, which keeps the LASSO convex. */
#pragma once
#include "core/dictionary/gram.h"
#include "core/dictionary/shaping.h"

#include <math.h>
#include <stdbool.h>

/* Calls as unit vectors, none of whose values is negative. */
struct features {
    enum shaping shaping;
    size_t n, dimensions;
    float *vectors;
    struct traits *traits;
};

/* All zero. */
struct features features_create(enum shaping shaping, size_t n);
/* A copy of these calls. */
struct features features_select(const struct features *features, const size_t *calls, size_t n);
void features_free(struct features *features);

/* Writes which calls are in the group, and returns how many. */
size_t list_members(const int *groups, size_t n_calls, int group, size_t *members);

static inline float *features_vector(const struct features *features, size_t index)
{
    return features->vectors + index * features->dimensions;
}

float traits_similarity(const struct traits *a, const struct traits *b);
/* Of a call to one of the features. */
float features_similarity(const struct features *features, size_t index, const float *vector,
                          const struct traits *traits);

/* For alike calls, this is half of their squared distance. It is never 0. */
static inline float distance_of(float similarity)
{
    return fmaxf(1e-3F, -logf(similarity + 1e-30F));
}

/* Which of the features, at least one, is most similar to this call, and how similar. */
size_t features_nearest(const struct features *features, const float *vector, struct traits traits,
                        float *similarity);

/* Whether two calls, whose similarity is at least MIN_COPY_SIMILARITY, are one sound heard twice:
 * a playback, or a file given again. */
#define MIN_COPY_SIMILARITY 0.95F
bool features_are_copies(const struct features *features, size_t a, size_t b, float similarity);

struct gram features_gram(const struct features *features);
/* Works out only the rows and columns of these calls. */
void features_fill_gram(const struct features *features, const size_t *calls, size_t n_calls,
                        struct gram *gram);

/* By their vectors and traits together; see kmeans.h. */
void features_kmeans(const struct features *features, size_t k, int n_runs, int *groups);

/* Adds the calls of each group to that group's entry in `means`, which start as zeros, and scales
 * the sums to means of unit length. A call whose group is negative is left out. */
void features_average(const struct features *features, const int *groups, struct features *means);
