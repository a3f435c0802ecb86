#include "core/dictionary/similarity.h"

#include "core/dictionary/kmeans.h"
#include "core/dictionary/whistle_shaping.h"
#include "core/memory.h"
#include "core/numbers.h"

#include <assert.h>
#include <cblas.h>
#include <stdlib.h>

enum {
    FILLED_ROWS = 256, /* at a time */
};

/* Pictures this similar are copies. */
static const float sure_copy_similarity = 0.996F;

struct features features_create(enum shaping shaping, size_t n)
{
    size_t dimensions = shapings[shaping].dimensions;
    return (struct features){.shaping = shaping,
                             .n = n,
                             .dimensions = dimensions,
                             .vectors = NEW_ARRAY(float, n *dimensions),
                             .traits = NEW_ARRAY(struct traits, n)};
}

struct features features_select(const struct features *features, const size_t *calls, size_t n)
{
    struct features selected = features_create(features->shaping, n);
    for (size_t i = 0; i < n; i++) {
        memcpy(features_vector(&selected, i), features_vector(features, calls[i]),
               features->dimensions * sizeof(float));
        selected.traits[i] = features->traits[calls[i]];
    }
    return selected;
}

size_t list_members(const int *groups, size_t n_calls, int group, size_t *members)
{
    size_t n = 0;
    for (size_t call = 0; call < n_calls; call++)
        if (groups[call] == group)
            members[n++] = call;
    return n;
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

float traits_similarity(const struct traits *a, const struct traits *b)
{
    float squared = 0;
#pragma omp simd reduction(+ : squared)
    for (size_t i = 0; i < MAX_TRAITS; i++)
        squared += (a->values[i] - b->values[i]) * (a->values[i] - b->values[i]);
    return kernel_of(squared);
}

static float overlap(const struct features *features, size_t index, const float *vector)
{
    float cosine = vector_dot(features_vector(features, index), vector, features->dimensions);
    return shapings[features->shaping].squares_cosine ? cosine * cosine : cosine;
}

float features_similarity(const struct features *features, size_t index, const float *vector,
                          const struct traits *traits)
{
    return traits_similarity(&features->traits[index], traits) * overlap(features, index, vector);
}

size_t features_nearest(const struct features *features, const float *vector, struct traits traits,
                        float *similarity)
{
    assert(features->n > 0);
    size_t nearest = 0;
    *similarity = 0;
    for (size_t index = 0; index < features->n; index++) {
        float own = traits_similarity(&features->traits[index], &traits);
        if (own <= *similarity) /* no cosine could make up for it */
            continue;
        own *= overlap(features, index, vector);
        if (own > *similarity) {
            *similarity = own;
            nearest = index;
        }
    }
    return nearest;
}

bool features_are_copies(const struct features *features, size_t a, size_t b, float similarity)
{
    return features->shaping == SHAPING_WHISTLE
               ? whistles_are_copies(&features->traits[a], &features->traits[b])
               : similarity >= sure_copy_similarity;
}

/* A row for each trait, so that a loop over calls vectorises, and a last one to work in. The caller
 * frees it. */
static float *traits_by_kind(const struct features *features)
{
    size_t n_traits = shapings[features->shaping].n_traits;
    float *rows = NEW_ARRAY(float, (n_traits + 1) * features->n);
    for (size_t call = 0; call < features->n; call++)
        for (size_t i = 0; i < n_traits; i++)
            rows[i * features->n + call] = features->traits[call].values[i];
    return rows;
}

/* To the first `count` of the call's row. */
VECTORISED static void apply_kernel(const struct features *features, size_t call, float *by_kind,
                                    float *restrict row, size_t count)
{
    size_t n_traits = shapings[features->shaping].n_traits;
    float *restrict squares = memset(by_kind + n_traits * features->n, 0, count * sizeof(float));
    for (size_t i = 0; i < n_traits; i++) {
        const float *others = by_kind + i * features->n;
        float own = features->traits[call].values[i];
#pragma omp simd
        for (size_t other = 0; other < count; other++)
            squares[other] += (own - others[other]) * (own - others[other]);
    }
    if (shapings[features->shaping].squares_cosine)
        for (size_t other = 0; other < count; other++)
            row[other] *= row[other];
    for (size_t other = 0; other < count; other++)
        row[other] *= kernel_of(squares[other]);
}

struct gram features_gram(const struct features *features)
{
    struct gram gram = gram_triangle_of(features->vectors, features->n, features->dimensions);
    float *by_kind = traits_by_kind(features);
    for (size_t call = 0; call < features->n; call++)
        apply_kernel(features, call, by_kind, gram_row(&gram, call), call + 1);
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
            apply_kernel(features, calls[done + i], by_kind, rows + i * n, n);
        gram_set_rows(gram, calls + done, rows, count);
    }
    free(rows);
    free(vectors);
    free(by_kind);
}

void features_kmeans(const struct features *features, size_t k, int n_runs, int *groups)
{
    size_t n_traits = shapings[features->shaping].n_traits;
    size_t dimensions = features->dimensions + n_traits;
    float *values = NEW_ARRAY(float, features->n *dimensions);
    for (size_t call = 0; call < features->n; call++) {
        float *point = values + call * dimensions;
        memcpy(point, features_vector(features, call), features->dimensions * sizeof *point);
        /* Traits are large numbers that differ little, which would be lost in rounding. */
        for (size_t i = 0; i < n_traits; i++)
            point[features->dimensions + i] =
                features->traits[call].values[i] - features->traits[0].values[i];
    }
    kmeans((struct points){values, features->n, dimensions}, k, n_runs, groups);
    free(values);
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
        for (size_t i = 0; i < MAX_TRAITS; i++)
            means->traits[group].values[i] += features->traits[call].values[i];
        counts[group]++;
    }
    for (size_t group = 0; group < means->n; group++) {
        vector_normalise(features_vector(means, group), means->dimensions);
        for (size_t i = 0; i < MAX_TRAITS; i++)
            means->traits[group].values[i] /= larger(counts[group], 1);
    }
    free(counts);
}
