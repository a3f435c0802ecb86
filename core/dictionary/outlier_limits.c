#include "core/dictionary/outlier_limits.h"

#include "core/memory.h"
#include "core/numbers.h"

#include <stdlib.h>

/* Without this cap, a training set of near-identical calls would make any new call an outlier. */
static const float max_outlier_similarity = 0.9F;
/* A piece's spread is drawn towards that of all, as if by so many calls. */
static const float prior_calls = 3;
static const float min_spreads = 2;

/* Each piece's mean distance from its calls. The caller frees them. */
static float *measure_spreads(const struct features *prototypes, const struct features *calls,
                              const struct pieces *pieces)
{
    float *spreads = NEW_ARRAY(float, pieces->n);
    float *counts = NEW_ARRAY(float, pieces->n);
    for (size_t call = 0; call < calls->n; call++) {
        if (pieces->of_calls[call] < 0)
            continue;
        size_t piece = (size_t)pieces->of_calls[call];
        spreads[piece] += distance_of(features_similarity(
            prototypes, piece, features_vector(calls, call), &calls->traits[call]));
        counts[piece]++;
    }
    float usual = vector_sum(spreads, pieces->n) / vector_sum(counts, pieces->n);
    for (size_t piece = 0; piece < pieces->n; piece++)
        spreads[piece] = (spreads[piece] + prior_calls * usual) / (counts[piece] - 1 + prior_calls);
    free(counts);
    return spreads;
}

void outlier_limits_set(struct dictionary *dictionary, const struct features *calls,
                        const struct pieces *pieces, double share)
{
    float *spreads = measure_spreads(&dictionary->prototypes, calls, pieces);
    float *similarities = NEW_ARRAY(float, calls->n);
    float *distances = NEW_ARRAY(float, calls->n); /* in spreads */
    for (size_t call = 0; call < calls->n; call++) {
        size_t nearest = features_nearest(&dictionary->prototypes, features_vector(calls, call),
                                          calls->traits[call], &similarities[call]);
        distances[call] = distance_of(similarities[call]) / spreads[nearest];
    }
    dictionary->outlier_similarity =
        smaller(vector_quantile(similarities, calls->n, share), max_outlier_similarity);
    /* Flat whistles vary far less than those with jumps. By one limit for all, a new kind that is
     * flat could never be an outlier. */
    float max_spreads = larger(min_spreads, vector_quantile(distances, calls->n, 1 - share));
    for (size_t piece = 0; calls->shaping == SHAPING_WHISTLE && piece < pieces->n; piece++)
        dictionary->prototype_scopes[piece].outlier_similarity =
            (float)clamp(expf(-max_spreads * spreads[piece]), 1e-6, max_outlier_similarity);
    free(distances);
    free(similarities);
    free(spreads);
}
