#include "core/dictionary/similarity.h"

#include "core/memory.h"
#include "core/numbers.h"

#include <assert.h>
#include <stdlib.h>

/* Calls this similar are copies. */
static const float sure_copy_similarity = 0.996F;

struct features features_create(enum shaping shaping, size_t n)
{
    size_t dimensions = shaping_dimensions(shaping);
    return (struct features){.shaping = shaping,
                             .n = n,
                             .dimensions = dimensions,
                             .vectors = NEW_ARRAY(float, n *dimensions),
                             .traits = NEW_ARRAY(struct traits, n)};
}

void features_free(struct features *features)
{
    free(features->vectors);
    free(features->traits);
}

static inline float kernel(struct traits a, struct traits b)
{
    float squared = 0;
    for (size_t i = 0; i < N_TRAITS; i++)
        squared += (a.values[i] - b.values[i]) * (a.values[i] - b.values[i]);
    /* The rational quadratic kernel (1 + x / 64)^-64, with x half the squared distance. It is
     * positive semidefinite, close to exp(-x), and needs no call to the maths library. */
    float factor = 1 / (1 + squared / 128);
    for (int squaring = 0; squaring < 6; squaring++)
        factor *= factor;
    return factor;
}

size_t features_nearest(const struct features *features, const float *vector, struct traits traits,
                        float *similarity)
{
    assert(features->n > 0);
    size_t nearest = 0;
    *similarity = 0;
    for (size_t index = 0; index < features->n; index++) {
        float cosine = vector_dot(features_vector(features, index), vector, features->dimensions);
        float own = cosine * kernel(features->traits[index], traits);
        if (own > *similarity) {
            *similarity = own;
            nearest = index;
        }
    }
    return nearest;
}

bool features_are_copies(const struct features *features, size_t a, size_t b, float similarity)
{
    if (similarity >= sure_copy_similarity)
        return true;
    return whistles_are_copies(features->shaping, features->traits[a], features->traits[b]);
}

VECTORISED static void apply_kernel(float *restrict row, const struct traits *traits, size_t n,
                                    struct traits own)
{
    for (size_t other = 0; other < n; other++)
        row[other] *= kernel(own, traits[other]);
}

struct gram features_gram(const struct features *features)
{
    struct gram gram = gram_of(features->vectors, features->n, features->dimensions);
    for (size_t call = 0; call < features->n; call++)
        apply_kernel(gram_row(&gram, call), features->traits, features->n, features->traits[call]);
    return gram;
}

void features_average(const struct features *features, const int *groups, struct features *means)
{
    float *counts = NEW_ARRAY(float, means->n);
    for (size_t call = 0; call < features->n; call++) {
        if (groups[call] < 0)
            continue;
        size_t group = (size_t)groups[call];
        const float *vector = features_vector(features, call);
        float *sum = features_vector(means, group);
        for (size_t i = 0; i < features->dimensions; i++)
            sum[i] += vector[i];
        for (size_t i = 0; i < N_TRAITS; i++)
            means->traits[group].values[i] += features->traits[call].values[i];
        counts[group]++;
    }
    for (size_t group = 0; group < means->n; group++) {
        vector_normalise(features_vector(means, group), means->dimensions);
        for (size_t i = 0; i < N_TRAITS; i++)
            means->traits[group].values[i] /= larger(counts[group], 1);
    }
    free(counts);
}
