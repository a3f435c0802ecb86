#include "core/dictionary/similarity.h"

#include "core/memory.h"
#include "core/numbers.h"

#include <assert.h>
#include <cblas.h>
#include <stdlib.h>

enum {
    FILLED_ROWS = 256, /* at a time */
};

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

/* The rational quadratic kernel (1 + x / 64)^-64, with x half the squared distance. It is
 * positive semidefinite, close to exp(-x), and needs no call to the maths library. */
static inline float kernel_of(float squared)
{
    float factor = 1 / (1 + squared / 128);
    for (int squaring = 0; squaring < 6; squaring++)
        factor *= factor;
    return factor;
}

static float kernel(struct traits a, struct traits b)
{
    float squared = 0;
    for (size_t i = 0; i < N_TRAITS; i++)
        squared += (a.values[i] - b.values[i]) * (a.values[i] - b.values[i]);
    return kernel_of(squared);
}

size_t features_nearest(const struct features *features, const float *vector, struct traits traits,
                        float *similarity)
{
    assert(features->n > 0);
    size_t nearest = 0;
    *similarity = 0;
    for (size_t index = 0; index < features->n; index++) {
        float own = kernel(features->traits[index], traits);
        if (own <= *similarity) /* no cosine could make up for it */
            continue;
        own *= vector_dot(features_vector(features, index), vector, features->dimensions);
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

/* A row for each trait, so that a loop over calls vectorises. The caller frees it. */
static float *traits_by_kind(const struct features *features)
{
    float *rows = NEW_ARRAY(float, N_TRAITS * features->n);
    for (size_t call = 0; call < features->n; call++)
        for (size_t i = 0; i < N_TRAITS; i++)
            rows[i * features->n + call] = features->traits[call].values[i];
    return rows;
}

VECTORISED static void apply_kernel(float *restrict row, size_t count, const float *by_kind,
                                    size_t n, struct traits own)
{
    for (size_t other = 0; other < count; other++) {
        float squared = 0;
        for (size_t i = 0; i < N_TRAITS; i++)
            squared +=
                (own.values[i] - by_kind[i * n + other]) * (own.values[i] - by_kind[i * n + other]);
        row[other] *= kernel_of(squared);
    }
}

struct gram features_gram(const struct features *features)
{
    struct gram gram = gram_triangle_of(features->vectors, features->n, features->dimensions);
    float *by_kind = traits_by_kind(features);
    for (size_t call = 0; call < features->n; call++)
        apply_kernel(gram_row(&gram, call), call + 1, by_kind, features->n, features->traits[call]);
    free(by_kind);
    gram_mirror(&gram);
    return gram;
}

void features_fill_gram(const struct features *features, const size_t *calls, size_t n_calls,
                        struct gram *gram)
{
    size_t n = features->n, dimensions = features->dimensions;
    float *by_kind = traits_by_kind(features);
    float *vectors = NEW_ARRAY(float, FILLED_ROWS *dimensions);
    float *rows = NEW_ARRAY(float, FILLED_ROWS *n);
    for (size_t done = 0, count; done < n_calls; done += count) {
        count = size_min(FILLED_ROWS, n_calls - done);
        for (size_t i = 0; i < count; i++)
            memcpy(vectors + i * dimensions, features_vector(features, calls[done + i]),
                   dimensions * sizeof *vectors);
        cblas_sgemm(CblasRowMajor, CblasNoTrans, CblasTrans, (int)count, (int)n, (int)dimensions, 1,
                    vectors, (int)dimensions, features->vectors, (int)dimensions, 0, rows, (int)n);
        for (size_t i = 0; i < count; i++)
            apply_kernel(rows + i * n, n, by_kind, n, features->traits[calls[done + i]]);
        gram_set_rows(gram, calls + done, rows, count);
    }
    free(rows);
    free(vectors);
    free(by_kind);
}

VECTORISED void features_average(const struct features *features, const int *groups,
                                 struct features *means)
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
