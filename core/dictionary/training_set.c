#include "core/dictionary/training_set.h"

#include "core/memory.h"
#include "core/numbers.h"
#include "core/random.h"

#include <stdlib.h>

/* This share of the training set is reserved, in equal parts, for the labels. */
static const double reserved_share = 0.25;

void training_set_add(struct training_set *training_set, struct training_call *call)
{
    RESERVE(training_set->calls, training_set->capacity, training_set->n + 1);
    training_set->calls[training_set->n++] = call;
}

/* The calls' places, in the order in which they are dropped. A call of the past has a random rank
 * that depends on its id alone. Those that remain are then an even sample of all, however often the
 * set is trimmed (bottom-k sampling). */
static size_t *rank_calls(const struct training_set *training_set, size_t n_past)
{
    double *ranks = NEW_ARRAY(double, training_set->n);
    for (size_t i = 0; i < training_set->n; i++)
        ranks[i] = i < n_past ? (double)random_bits(&(struct random){training_set->calls[i]->id})
                              : INFINITY;
    size_t *places = sorted_order(ranks, training_set->n);
    free(ranks);
    return places;
}

void training_set_trim(struct training_set *training_set, size_t max_calls, bool keeps_past)
{
    size_t n_excess = size_less(training_set->n, max_calls);
    if (!n_excess)
        return;
    size_t last_label = 0;
    for (size_t i = 0; i < training_set->n; i++)
        last_label = size_max(last_label, (size_t)training_set->calls[i]->match.label);
    size_t *counts = NEW_ARRAY(size_t, last_label + 1);
    double n_labels = 0;
    for (size_t i = 0; i < training_set->n; i++)
        n_labels += counts[training_set->calls[i]->match.label]++ == 0;

    size_t n_spared = (size_t)(reserved_share * (double)max_calls / n_labels);
    size_t *places = rank_calls(training_set, keeps_past ? training_set->n - max_calls / 2 : 0);
    for (size_t i = 0; n_excess && i < training_set->n; i++) {
        struct training_call **call = &training_set->calls[places[i]];
        if (counts[(*call)->match.label] > n_spared) {
            counts[(*call)->match.label]--;
            n_excess--;
            free(*call);
            *call = NULL;
        }
    }
    size_t n_kept = 0;
    for (size_t i = 0; i < training_set->n; i++)
        if (training_set->calls[i])
            training_set->calls[n_kept++] = training_set->calls[i];
    training_set->n = n_kept;
    free(places);
    free(counts);
}

void training_set_free(struct training_set *training_set)
{
    for (size_t i = 0; i < training_set->n; i++)
        free(training_set->calls[i]);
    free(training_set->calls);
    *training_set = (struct training_set){0};
}

struct features training_set_features(const struct training_set *training_set, enum shaping shaping)
{
    struct features features = features_create(shaping, training_set->n);
    for (size_t i = 0; i < training_set->n; i++)
        features.traits[i] =
            shape_patch(shaping, &training_set->calls[i]->patch, features_vector(&features, i));
    return features;
}
