#include "core/dictionary/sample.h"

#include "core/memory.h"
#include "core/numbers.h"

#include <stdlib.h>

/* This much of the sample is divided evenly among the types. */
static const double reserved_share = 0.25;

void sample_add(struct sample *sample, struct sampled_call *call)
{
    RESERVE(sample->calls, sample->capacity, sample->n + 1);
    sample->calls[sample->n++] = call;
}

void sample_trim(struct sample *sample, size_t most_calls)
{
    size_t n_excess = size_less(sample->n, most_calls);
    if (!n_excess)
        return;
    size_t last_label = 0;
    for (size_t i = 0; i < sample->n; i++)
        last_label = size_max(last_label, (size_t)sample->calls[i]->verdict.label);
    size_t *counts = NEW_ARRAY(size_t, last_label + 1);
    double n_labels = 0;
    for (size_t i = 0; i < sample->n; i++)
        n_labels += counts[sample->calls[i]->verdict.label]++ == 0;

    size_t n_spared = (size_t)(reserved_share * (double)most_calls / n_labels);
    size_t n_kept = 0;
    for (size_t i = 0; i < sample->n; i++) {
        struct sampled_call *call = sample->calls[i];
        if (n_excess && counts[call->verdict.label] > n_spared) {
            counts[call->verdict.label]--;
            n_excess--;
            free(call);
        } else {
            sample->calls[n_kept++] = call;
        }
    }
    sample->n = n_kept;
    free(counts);
}

void sample_free(struct sample *sample)
{
    for (size_t i = 0; i < sample->n; i++)
        free(sample->calls[i]);
    free(sample->calls);
    *sample = (struct sample){0};
}

struct features sample_features(const struct sample *sample, enum shaping shaping)
{
    struct features features = features_create(shaping, sample->n);
    for (size_t i = 0; i < sample->n; i++)
        features.traits[i] =
            shape_patch(shaping, &sample->calls[i]->patch, features_vector(&features, i));
    return features;
}
