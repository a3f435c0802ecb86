#include "core/dictionary/inliers.h"

#include "core/memory.h"
#include "core/numbers.h"

#include <assert.h>
#include <stdlib.h>

enum {
    N_NEIGHBOURS = MIN_TYPE_CALLS - 1,
    COMMON_ONE_IN = 10, /* copies of one sound that are so large a share of all can be a type */
};

/* This share of the calls are outliers: those whose spacing is widest, for that of their neighbours
 * (a local outlier factor; Breunig and others, 2000). By spacing alone, they would be the calls of
 * the rarest kind. */
static const double outlier_share = 0.03;
/* So are the calls of a thin scatter, such as noise, whose spacing is over both of these. */
static const float max_usual_spacings = 10;
static const float max_close_spacing = 0.7F;
/* A call this unlike all others shares a subspace with none. Pictures overlap more by chance than
 * whistles' traits do. */
static const float min_tau = 0.4F;
static const float min_whistle_tau = 0.2F;

/* The noise and the recording alone set two copies of a sound so far apart. */
static const float min_spacing = 0.05F;
static const float min_whistle_spacing = 0.02F;

float spacing_of(enum shaping shaping, float similarity)
{
    return larger(distance_of(similarity),
                  shaping == SHAPING_WHISTLE ? min_whistle_spacing : min_spacing);
}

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

/* Turns each distinct call's number of copies into its weight. */
static void weigh_copies(float *copies, size_t n_distinct, size_t n_calls)
{
    float *sorted = memory_copy(copies, n_distinct, sizeof *copies);
    vector_sort(sorted, n_distinct);
    size_t middle = 0;
    for (float below = sorted[0]; 2 * below < (float)n_calls;)
        below += sorted[++middle];
    float repeats =
        larger(1, smaller(sorted[middle], (float)n_calls / (COMMON_ONE_IN * MIN_TYPE_CALLS)));
    for (size_t index = 0; index < n_distinct; index++)
        copies[index] /= repeats;
    free(sorted);
}

struct neighbours {
    float similarities[N_NEIGHBOURS]; /* largest first */
    size_t calls[N_NEIGHBOURS];
};

/* A call is as many neighbours as its weight, which is 0 for a copy. */
static struct neighbours find_neighbours(const struct gram *gram, const float *weights, size_t call)
{
    const float *row = gram_row(gram, call);
    struct neighbours found = {0};
    const float *least = &found.similarities[N_NEIGHBOURS - 1];
    for (size_t other = 0; (other = vector_next_above(row, other, gram->n, *least)) < gram->n;
         other++) {
        size_t n_times = size_max((size_t)weights[other], weights[other] > 0) - (other == call);
        for (; n_times && row[other] > *least; n_times--) {
            size_t place = N_NEIGHBOURS - 1;
            for (; place && found.similarities[place - 1] < row[other]; place--) {
                found.similarities[place] = found.similarities[place - 1];
                found.calls[place] = found.calls[place - 1];
            }
            found.similarities[place] = row[other];
            found.calls[place] = other;
        }
    }
    return found;
}

/* Fills in the spacings, and writes each distinct call's similarity to its nearest and its outlier
 * factor. */
static void measure_spacings(const struct gram *gram, enum shaping shaping, const size_t *originals,
                             struct inliers *distinct, float *best, float *factors)
{
    float *weights = NEW_ARRAY(float, gram->n);
    size_t *farthest = NEW_ARRAY(size_t, distinct->n_distinct);
    for (size_t index = 0; index < distinct->n_distinct; index++)
        weights[distinct->calls[index]] = distinct->weights[index];
    for (size_t index = 0; index < distinct->n_distinct; index++) {
        struct neighbours nearest = find_neighbours(gram, weights, distinct->calls[index]);
        best[index] = nearest.similarities[0];
        distinct->spacings[index] = spacing_of(shaping, nearest.similarities[N_NEIGHBOURS - 1]);
        farthest[index] = originals[nearest.calls[N_NEIGHBOURS - 1]];
    }
    for (size_t index = 0; index < distinct->n_distinct; index++)
        factors[index] = distinct->spacings[index] / distinct->spacings[farthest[index]];
    free(farthest);
    free(weights);
}

/* The value that this share of them exceed. */
static float exceeded_by(const float *values, size_t n, double share)
{
    float *sorted = memory_copy(values, n, sizeof *values);
    vector_sort(sorted, n);
    float value = sorted[n - 1 - (size_t)(share * (double)n)];
    free(sorted);
    return value;
}

/* Whether each distinct call is an inlier. The caller frees them. */
static bool *choose(const struct gram *gram, const size_t *originals, struct inliers *distinct,
                    double tau, enum shaping shaping)
{
    size_t n = distinct->n_distinct;
    float *best = NEW_ARRAY(float, n);
    float *factors = NEW_ARRAY(float, n);
    measure_spacings(gram, shaping, originals, distinct, best, factors);
    float min_best = shaping == SHAPING_WHISTLE ? min_whistle_tau : min_tau;
    float max_factor = exceeded_by(factors, n, outlier_share);
    float max_spacing =
        larger(max_close_spacing, max_usual_spacings * exceeded_by(distinct->spacings, n, 0.5));
    bool *is_inlier = NEW_ARRAY(bool, n);
    for (size_t index = 0; index < n; index++)
        is_inlier[index] = tau > 0 ? best[index] >= tau
                                   : best[index] >= min_best && factors[index] <= max_factor &&
                                         distinct->spacings[index] <= max_spacing;
    is_inlier[vector_peak(best, n)] = true; /* so that there is one */
    free(factors);
    free(best);
    return is_inlier;
}

struct inliers inliers_find(const struct features *features, const struct gram *gram, double tau)
{
    assert(gram->n > 0 && gram->n == features->n);
    size_t *originals = NEW_ARRAY(size_t, gram->n);
    struct inliers inliers = {.calls = NEW_ARRAY(size_t, gram->n),
                              .weights = NEW_ARRAY(float, gram->n),
                              .spacings = NEW_ARRAY(float, gram->n),
                              .nodes = NEW_ARRAY(int, gram->n)};
    size_t n_distinct = inliers.n_distinct = deduplicate(features, gram, originals, inliers.calls);
    for (size_t call = 0; call < gram->n; call++)
        inliers.weights[originals[call]]++;
    weigh_copies(inliers.weights, n_distinct, gram->n);

    bool *is_inlier = choose(gram, originals, &inliers, tau, features->shaping);
    int *nodes = NEW_ARRAY(int, n_distinct);
    for (size_t index = 0; index < n_distinct; index++) {
        nodes[index] = is_inlier[index] ? (int)inliers.n : -1;
        if (is_inlier[index]) {
            inliers.calls[inliers.n] = inliers.calls[index];
            inliers.spacings[inliers.n] = inliers.spacings[index];
            inliers.weights[inliers.n++] = inliers.weights[index];
        }
    }
    for (size_t call = 0; call < gram->n; call++)
        inliers.nodes[call] = nodes[originals[call]];
    free(nodes);
    free(is_inlier);
    free(originals);
    return inliers;
}

void inliers_free(struct inliers *inliers)
{
    free(inliers->calls);
    free(inliers->weights);
    free(inliers->spacings);
    free(inliers->nodes);
}
