#include "core/dictionary/training_set.h"

#include "core/memory.h"
#include "core/numbers.h"

#include <stdlib.h>

/* This share of the training set is reserved, in equal parts, for the labels. */
static const double reserved_share = 0.25;

void training_set_add(struct training_set *training_set, struct training_call *call)
{
    RESERVE(training_set->calls, training_set->capacity, training_set->n + 1);
    training_set->calls[training_set->n++] = call;
}

void training_set_trim(struct training_set *training_set, size_t max_calls)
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
    size_t n_kept = 0;
    for (size_t i = 0; i < training_set->n; i++) {
        struct training_call *call = training_set->calls[i];
        if (n_excess && counts[call->match.label] > n_spared) {
            counts[call->match.label]--;
            n_excess--;
            free(call);
        } else {
            training_set->calls[n_kept++] = call;
        }
    }
    training_set->n = n_kept;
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
