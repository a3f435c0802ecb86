/* The similarity of two calls. The learner and live labelling share this one definition.
 *
 * It is the cosine of two unit vectors made from the patches, as in Wang et al. (ICASSP 2020),
 * times a near-Gaussian kernel on their traits (shaping.h). Each factor is positive semidefinite,
 * and so is their product, which keeps the LASSO convex. */
#pragma once
#include "core/dictionary/gram.h"
#include "core/dictionary/shaping.h"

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
void features_free(struct features *features);

static inline float *features_vector(const struct features *features, size_t index)
{
    return features->vectors + index * features->dimensions;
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

/* Adds the calls of each group to that group's entry in `means`, which start as zeros, and scales
 * the sums to means of unit length. A call whose group is negative is left out. */
void features_average(const struct features *features, const int *groups, struct features *means);
