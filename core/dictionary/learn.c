#include "core/dictionary/learn.h"

#include "core/dictionary/held_types.h"
#include "core/dictionary/lineage.h"
#include "core/memory.h"
#include "core/numbers.h"

#include <assert.h>
#include <stdio.h>
#include <stdlib.h>

/* Without this cap, a training set of near-identical calls would make any new call an outlier. */
static const float max_outlier_similarity = 0.9F;

static struct type_match *label_all(const struct dictionary *dictionary,
                                    const struct training_set *training_set,
                                    const struct features *features)
{
    struct type_match *matches = NEW_ARRAY(struct type_match, training_set->n);
    for (size_t i = 0; dictionary && i < training_set->n; i++) {
        const struct patch *patch = &training_set->calls[i]->patch;
        /* Lineage ignores outliers, so every type of another grid version is retired. */
        if (patch->grid_version != dictionary->grid_version)
            matches[i].outlier = true;
        else if (dictionary->prototypes.shaping != features->shaping)
            matches[i] = dictionary_label(dictionary, patch);
        else
            matches[i] = dictionary_label_vector(dictionary, features_vector(features, i),
                                                 features->traits[i]);
    }
    return matches;
}

static struct clustering cluster_with_prior(const struct dictionary *previous,
                                            const struct type_match *previous_matches,
                                            const struct training_set *training_set,
                                            const struct features *features,
                                            const struct learning *learning)
{
    int *labels = NEW_ARRAY(int, features->n);
    uint64_t *ids = NEW_ARRAY(uint64_t, features->n);
    for (size_t i = 0; i < features->n; i++) {
        labels[i] = previous_matches[i].label;
        ids[i] = training_set->calls[i]->id;
    }
    struct prior own = {labels, previous ? previous->n_distinct_calls : 0};
    const struct prior *prior = previous && !learning->afresh ? &own : NULL;
    struct clustering clustering =
        learning->memo
            ? cluster_calls_again(features, &learning->clustering, prior, learning->memo, ids)
            : cluster_calls(features, &learning->clustering, prior);
    free(ids);
    free(labels);
    return clustering;
}

/* Live calls are compared with prototypes and not with each other, so tau does not apply to them.
 * This is the threshold that makes as many of the training calls outliers. */
static float outlier_similarity(const struct clustering *clustering,
                                const struct type_match *matches, size_t n)
{
    float *similarities = NEW_ARRAY(float, n);
    double n_outliers = 0;
    for (size_t i = 0; i < n; i++) {
        similarities[i] = matches[i].similarity;
        n_outliers += clustering->pieces[i] < 0;
    }
    float similarity =
        smaller(vector_quantile(similarities, n, n_outliers / (double)n), max_outlier_similarity);
    free(similarities);
    return similarity;
}

static void assign_labels(struct dictionary *next, const struct dictionary *previous,
                          const struct type_match *previous_matches,
                          const struct type_match *matches, int *labels,
                          struct training_set *training_set)
{
    int *types = NEW_ARRAY(int, training_set->n);

    for (size_t i = 0; i < training_set->n; i++)
        types[i] = matches[i].label;
    lineage_trace(previous, previous_matches, types, training_set->n, next->n_entries, labels,
                  next);

    next->entries = NEW_ARRAY(struct entry, next->n_entries);
    for (size_t type = 0; type < next->n_entries; type++)
        next->entries[type].label = labels[type];
    for (size_t i = 0; i < training_set->n; i++) {
        next->entries[types[i]].n_calls++;
        float similarity = matches[i].similarity;
        training_set->calls[i]->match =
            (struct type_match){.label = labels[types[i]],
                                .similarity = similarity,
                                .outlier = similarity < next->outlier_similarity};
    }
    dictionary_sort_entries(next);
    for (size_t i = 0; i < next->prototypes.n; i++)
        next->prototype_labels[i] = labels[next->prototype_labels[i]];
    free(types);
}

static int by_patch(const void *a, const void *b)
{
    const struct patch *left = &(*(struct training_call *const *)a)->patch;
    const struct patch *right = &(*(struct training_call *const *)b)->patch;
    if (left->duration_ms != right->duration_ms)
        return left->duration_ms < right->duration_ms ? -1 : 1;
    return memcmp(left->cells, right->cells, sizeof left->cells);
}

static struct dictionary *learn(const char *id, const struct dictionary *previous,
                                struct training_set *training_set, const struct learning *learning)
{
    struct features features = training_set_features(training_set, learning->shaping);
    struct type_match *previous_matches = label_all(previous, training_set, &features);
    int grid_version = training_set->calls[0]->patch.grid_version;
    bool is_comparable = previous && previous->grid_version == grid_version;
    struct clustering clustering = cluster_with_prior(
        is_comparable ? previous : NULL, previous_matches, training_set, &features, learning);

    struct features means = features_create(features.shaping, clustering.n_pieces);
    features_average(&features, clustering.pieces, &means);
    struct dictionary *next =
        dictionary_create(features.shaping, means.n + (previous ? previous->prototypes.n : 0));
    int *labels = held_types_keep(previous, is_comparable ? learning->curation : NULL,
                                  previous_matches, features.n, &clustering, &means, next);
    next->grid_version = grid_version;
    struct type_match *matches = label_all(next, training_set, &features);
    snprintf(next->id, sizeof next->id, "%s", id);
    next->version = 1 + (int)fmax(previous ? previous->version : 0, learning->issued.version);
    next->next_label = learning->issued.next_label;
    next->n_distinct_calls = clustering.n_distinct;
    next->provisional = clustering.n_distinct < MIN_SETTLED_CALLS;
    next->outlier_similarity = outlier_similarity(&clustering, matches, training_set->n);

    assign_labels(next, previous, previous_matches, matches, labels, training_set);

    free(labels);
    features_free(&means);
    free(matches);
    free(previous_matches);
    clustering_free(&clustering);
    features_free(&features);
    return next;
}

struct dictionary *dictionary_learn(const char *id, const struct dictionary *previous,
                                    struct training_set *training_set,
                                    const struct learning *learning)
{
    assert(training_set->n > 0);
    /* In an order of their own, so that the order in which they were heard changes nothing. */
    struct training_set sorted = *training_set;
    sorted.calls = memory_copy(sorted.calls, sorted.n, sizeof(struct training_call *));
    qsort(sorted.calls, sorted.n, sizeof(struct training_call *), by_patch);
    struct dictionary *next = learn(id, previous, &sorted, learning);
    free(sorted.calls);
    return next;
}
