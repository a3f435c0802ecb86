#include "core/dictionary/continuum.h"

#include "core/dictionary/kmeans.h"
#include "core/dictionary/whistle_shaping.h"
#include "core/memory.h"
#include "core/numbers.h"

#include <stdlib.h>

enum {
    N_RUNS = 16,
};

/* How much each trait counts. The others depend too much on the noise and the room. */
static const float weights[N_WHISTLE_TRAITS] = {
    [TRAIT_DURATION] = 0.2F,
    [TRAIT_PITCH] = 0.1F,
    [TRAIT_RISE] = 1,
    [TRAIT_FALL] = 1,
    [TRAIT_VALLEY] = 1,
    [TRAIT_HILL] = 1,
    [TRAIT_STEP] = 1,
    [TRAIT_CONTOUR] = 0.1F,
    [TRAIT_CONTOUR + 1] = 0.1F,
    [TRAIT_PITCH_DEPTHS + 1] = 0.2F,
    [TRAIT_PITCH_DEPTHS + 2] = 0.2F,
};
/* Of the weighed traits, summed. Renditions of one shape have under a third of it. */
static const double min_variance = 0.15;
static const double max_left_variance = 0.03;
/* The previous parts stay unless others leave this much less of the variance. */
static const double hysteresis = 1.1;

/* The calls' weighed traits, less their mean. The caller frees them. */
static float *weighed_points(const struct features *calls, const struct traits *mean)
{
    float *points = NEW_ARRAY(float, calls->n *N_WHISTLE_TRAITS);
    for (size_t call = 0; call < calls->n; call++)
        for (size_t i = 0; i < N_WHISTLE_TRAITS; i++)
            points[call * N_WHISTLE_TRAITS + i] =
                weights[i] * (calls->traits[call].values[i] - mean->values[i]);
    return points;
}

/* Numbers the k commonest labels from 0, and the rest -1. False if there are fewer. */
static bool parts_of_labels(const int *labels, size_t n, size_t k, int *parts)
{
    int last_label = 0;
    for (size_t call = 0; call < n; call++) {
        last_label = labels[call] > last_label ? labels[call] : last_label;
        parts[call] = -1;
    }
    float *counts = NEW_ARRAY(float, (size_t)last_label + 1);
    for (size_t call = 0; call < n; call++)
        counts[labels[call]]++;
    bool has_enough = true;
    for (int part = 0; part < (int)k; part++) {
        size_t label = vector_peak(counts, (size_t)last_label + 1);
        has_enough &= counts[label] > 0;
        counts[label] = 0;
        for (size_t call = 0; call < n; call++)
            parts[call] = labels[call] == (int)label ? part : parts[call];
    }
    free(counts);
    return has_enough;
}

/* The fewest parts that leave little of the variance, or else as many as there may be. A few tight
 * kinds, too close to stand apart, are then not cut further. Returns how many. */
static size_t find_parts(struct points points, size_t max_parts, const int *previous_labels,
                         int *parts)
{
    size_t k = 1;
    double cost = INFINITY;
    while (k < max_parts && cost > max_left_variance * (double)points.n)
        cost = kmeans(points, ++k, N_RUNS, parts);
    int *kept = NEW_ARRAY(int, points.n);
    if (previous_labels && parts_of_labels(previous_labels, points.n, k, kept) &&
        kmeans_refine(points, k, kept) < hysteresis * cost)
        memcpy(parts, kept, points.n * sizeof *parts);
    free(kept);
    return k;
}

/* Calls are compared with centres in all traits alike. So each centre is drawn towards the mean of
 * all, as far as a trait is to count less. */
static void place_centres(const struct features *calls, const int *parts, size_t k,
                          const struct traits *mean, struct traits *centres)
{
    struct features means = features_create(calls->shaping, k);
    features_average(calls, parts, &means);
    for (size_t part = 0; part < k; part++) {
        centres[part] = *mean;
        for (size_t i = 0; i < N_WHISTLE_TRAITS; i++)
            centres[part].values[i] +=
                weights[i] * weights[i] * (means.traits[part].values[i] - mean->values[i]);
    }
    features_free(&means);
}

/* Drops the centres that no call is nearest to, and returns how many are left. */
static size_t assign_to_centres(const struct features *calls, struct traits *centres, size_t k,
                                int *parts)
{
    struct traits used[MAX_CONTINUUM_PARTS];
    int numbers[MAX_CONTINUUM_PARTS] = {0}; /* counted from 1 */
    int n_used = 0;
    for (size_t call = 0; call < calls->n; call++) {
        float similarities[MAX_CONTINUUM_PARTS];
        for (size_t part = 0; part < k; part++)
            similarities[part] = traits_similarity(&centres[part], &calls->traits[call]);
        size_t nearest = vector_peak(similarities, k);
        if (!numbers[nearest]) {
            used[n_used++] = centres[nearest];
            numbers[nearest] = n_used;
        }
        parts[call] = numbers[nearest] - 1;
    }
    memcpy(centres, used, (size_t)n_used * sizeof *used);
    return (size_t)n_used;
}

size_t continuum_divide(const struct features *calls, size_t max_parts, const int *previous_labels,
                        int *parts, struct traits centres[MAX_CONTINUUM_PARTS])
{
    struct features whole = features_create(calls->shaping, 1);
    features_average(calls, memset(parts, 0, calls->n * sizeof *parts), &whole);
    float *values = weighed_points(calls, whole.traits);
    double variance = vector_dot(values, values, calls->n * N_WHISTLE_TRAITS) / (double)calls->n;
    size_t k = variance < min_variance ? 1 : size_max(1, size_min(max_parts, MAX_CONTINUUM_PARTS));
    if (k > 1) {
        k = find_parts((struct points){values, calls->n, N_WHISTLE_TRAITS}, k, previous_labels,
                       parts);
        place_centres(calls, parts, k, whole.traits, centres);
        k = assign_to_centres(calls, centres, k, parts);
    }
    free(values);
    features_free(&whole);
    return k;
}
