#include "core/dictionary/inliers.h"

#include "core/memory.h"
#include "core/numbers.h"

#include <assert.h>
#include <stdbool.h>
#include <stdlib.h>

/* An automatic tau is this quantile of the calls' similarities to their nearest neighbours. */
static const double outlier_share = 0.03;
/* Its lower bound: a call this unlike all others shares a subspace with none. */
static const float min_tau = 0.4F;
static const float min_whistle_tau = 0.5F; /* their wide lines overlap more by chance */

/* Lists the distinct calls, and gives each call its place, or its original's, in that list. */
static size_t deduplicate(const struct features *features, const struct gram *gram,
                          size_t *originals, size_t *distinct)
{
    size_t n_distinct = 0;
    for (size_t call = 0; call < gram->n; call++) {
        const float *row = gram_row(gram, call);
        size_t other = 0;
        while ((other = vector_next_above(row, other, call, MIN_COPY_SIMILARITY)) < call &&
               (distinct[originals[other]] != other ||
                !features_are_copies(features, call, other, row[other])))
            other++;
        if (other == call)
            distinct[n_distinct++] = call;
        originals[call] = other == call ? n_distinct - 1 : originals[other];
    }
    return n_distinct;
}

/* Of each distinct call to any other. Copies are weighed by 0, so that whole rows can be read. */
VECTORISED static float *nearest_similarities(const struct gram *gram, const size_t *distinct,
                                              size_t n_distinct)
{
    float *restrict best = NEW_ARRAY(float, gram->n);
    float *restrict weights = NEW_ARRAY(float, gram->n);
    float *restrict weighed = NEW_ARRAY(float, gram->n);
    for (size_t index = 0; index < n_distinct; index++) {
        size_t call = distinct[index];
        const float *row = gram_row(gram, call);
#pragma omp simd
        for (size_t other = 0; other < call; other++) {
            weighed[other] = weights[other] * row[other];
            best[other] = larger(best[other], row[other]);
        }
        best[call] = vector_largest_size(weighed, call);
        weights[call] = 1;
    }
    for (size_t index = 0; index < n_distinct; index++)
        best[index] = best[distinct[index]];
    free(weighed);
    free(weights);
    return best;
}

static float automatic_tau(const float *best, size_t n, enum shaping shaping)
{
    float *sorted = memory_copy(best, n, sizeof *best);
    vector_sort(sorted, n);
    float tau = larger(sorted[(size_t)(outlier_share * (double)n)],
                       shaping == SHAPING_WHISTLE ? min_whistle_tau : min_tau);
    free(sorted);
    return tau;
}

struct inliers inliers_find(const struct features *features, const struct gram *gram, double tau)
{
    assert(gram->n > 0 && gram->n == features->n);
    size_t *originals = NEW_ARRAY(size_t, gram->n);
    struct inliers inliers = {.calls = NEW_ARRAY(size_t, gram->n),
                              .copies = NEW_ARRAY(float, gram->n),
                              .nodes = NEW_ARRAY(int, gram->n)};
    size_t n_distinct = inliers.n_distinct = deduplicate(features, gram, originals, inliers.calls);
    for (size_t call = 0; call < gram->n; call++)
        inliers.copies[originals[call]]++;

    float *best = nearest_similarities(gram, inliers.calls, n_distinct);
    /* Capped at the highest similarity, so that at least one call is an inlier. */
    float min = smaller(tau > 0 ? (float)tau : automatic_tau(best, n_distinct, features->shaping),
                        best[vector_peak(best, n_distinct)]);
    int *nodes = NEW_ARRAY(int, n_distinct);
    for (size_t index = 0; index < n_distinct; index++) {
        bool is_inlier = best[index] >= min || is_common(inliers.copies[index], (double)gram->n);
        nodes[index] = is_inlier ? (int)inliers.n : -1;
        if (nodes[index] >= 0) {
            inliers.calls[inliers.n] = inliers.calls[index];
            inliers.copies[inliers.n++] = inliers.copies[index];
        }
    }
    for (size_t call = 0; call < gram->n; call++)
        inliers.nodes[call] = nodes[originals[call]];
    free(nodes);
    free(best);
    free(originals);
    return inliers;
}

void inliers_free(struct inliers *inliers)
{
    free(inliers->calls);
    free(inliers->copies);
    free(inliers->nodes);
}
