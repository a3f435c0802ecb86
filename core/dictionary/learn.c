#include "core/dictionary/learn.h"

#include "core/dictionary/development.h"
#include "core/dictionary/held_types.h"
#include "core/dictionary/inliers.h"
#include "core/dictionary/lineage.h"
#include "core/dictionary/outlier_limits.h"
#include "core/memory.h"
#include "core/numbers.h"

#include <assert.h>
#include <stdio.h>
#include <stdlib.h>

/* Of all types together, which share them by their sizes. */
static const double pieces_per_root_call = 1.5;
static const double max_pieces = 64;
static const double min_mean_piece_calls = 10;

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

/* See struct prior. The parts of all continua count as one group. */
static int group_of(const struct dictionary *dictionary, struct type_match match)
{
    const struct entry *entry = match.outlier ? NULL : dictionary_entry(dictionary, match.label);
    if (!entry)
        return 0;
    for (const struct entry *parent; (parent = dictionary_parent(dictionary, entry));)
        entry = parent;
    return entry->standing == STANDING_CONTINUUM ? dictionary->next_label : entry->label;
}

static struct clustering cluster_with_prior(const struct dictionary *previous,
                                            const struct type_match *previous_matches,
                                            const struct training_set *training_set,
                                            const struct features *features,
                                            const struct learning *learning)
{
    /* Another shaping has other groups, which this one should not be held to. */
    bool has_prior =
        previous && !learning->afresh && previous->prototypes.shaping == features->shaping;
    int *labels = NEW_ARRAY(int, features->n);
    int *groups = NEW_ARRAY(int, features->n);
    uint64_t *ids = NEW_ARRAY(uint64_t, features->n);
    for (size_t i = 0; i < features->n; i++) {
        labels[i] = previous_matches[i].label;
        groups[i] = has_prior ? group_of(previous, previous_matches[i]) : 0;
        ids[i] = training_set->calls[i]->id;
    }
    struct prior own = {labels, groups, has_prior ? previous->n_distinct_calls : 0};
    const struct prior *prior = has_prior ? &own : NULL;
    struct clustering clustering =
        learning->memo
            ? cluster_calls_again(features, &learning->clustering, prior, learning->memo, ids)
            : cluster_calls(features, &learning->clustering, prior);
    free(ids);
    free(groups);
    free(labels);
    return clustering;
}

/* Only if all calls can be put in order. */
static void follow_development(const struct training_set *training_set,
                               const struct features *features, const struct learning *learning,
                               struct clustering *clustering)
{
    double *ages_s = NEW_ARRAY(double, features->n);
    bool has_order = true;
    for (size_t i = 0; i < features->n; i++) {
        ages_s[i] = training_set->calls[i]->age_s;
        has_order &= ages_s[i] != 0;
    }
    size_t *order = sorted_order(ages_s, features->n);
    if (has_order)
        development_follow(features, order, &learning->clustering, clustering);
    free(order);
    free(ages_s);
}

/* With a given number of types, each is one piece, as in the paper. */
static struct pieces cut_pieces(const struct features *features,
                                const struct clustering *clustering, bool is_size_given)
{
    size_t *counts = NEW_ARRAY(size_t, clustering->n_types);
    for (size_t call = 0; !is_size_given && call < features->n; call++)
        if (clustering->types[call] >= 0)
            counts[clustering->types[call]]++;
    double n = (double)features->n;
    double per_call =
        fmin(fmin(pieces_per_root_call * sqrt(n), max_pieces) / n, 1 / min_mean_piece_calls);
    for (size_t type = 0; type < clustering->n_types; type++)
        counts[type] = size_max(1, (size_t)lround(per_call * (double)counts[type]));
    /* A few odd calls get no prototype, so that they and their like stay outliers. */
    struct pieces pieces =
        pieces_cut(features, clustering->types, clustering->n_types, counts, MIN_TYPE_CALLS + 1);
    free(counts);
    return pieces;
}

static struct dictionary *make_prototypes(const struct features *features,
                                          const struct clustering *clustering,
                                          const struct pieces *pieces)
{
    struct features means = features_create(features->shaping, pieces->n);
    features_average(features, pieces->of_calls, &means);
    struct dictionary *dictionary = dictionary_create(features->shaping, pieces->n);
    for (size_t piece = 0; piece < pieces->n; piece++) {
        const struct found_type *type = &clustering->found[pieces->types[piece]];
        dictionary_set_prototype(dictionary, piece, &means, piece, pieces->types[piece]);
        dictionary->prototype_scopes[piece] = (struct scope){
            .is_in_continuum = type->standing == STANDING_CONTINUUM, .centre = type->centre};
    }
    dictionary_apply_levels(dictionary);
    double n_outliers = 0;
    for (size_t call = 0; call < features->n; call++)
        n_outliers += clustering->types[call] < 0;
    outlier_limits_set(dictionary, features, pieces, n_outliers / (double)features->n);
    features_free(&means);
    return dictionary;
}

/* For each entry, whose types in the clustering are given. The caller frees them. */
static struct parting *list_partings(const struct clustering *clustering, const int *types,
                                     size_t n_entries, const struct training_set *training_set)
{
    struct parting *partings = NEW_ARRAY(struct parting, n_entries);
    for (size_t entry = 0; entry < n_entries; entry++) {
        partings[entry].parent = -1;
        const struct found_type *found = types[entry] < 0 ? NULL : &clustering->found[types[entry]];
        for (size_t parent = 0; found && found->parent >= 0 && parent < entry; parent++)
            if (types[parent] == found->parent)
                partings[entry] =
                    (struct parting){(int)parent, training_set->calls[found->first_call]->time_s};
    }
    return partings;
}

static void assign_labels(struct dictionary *next, const struct dictionary *previous,
                          const struct type_match *previous_matches, const struct parting *partings,
                          const struct features *features, struct training_set *training_set)
{
    struct type_match *matches = label_all(next, training_set, features);
    int *entries = NEW_ARRAY(int, training_set->n);
    for (size_t i = 0; i < training_set->n; i++)
        entries[i] = matches[i].label;
    lineage_trace(previous, previous_matches, entries, training_set->n, partings, next);
    for (size_t i = 0; i < training_set->n; i++) {
        matches[i].label = dictionary_label_at(next, next->entries[entries[i]].label,
                                               training_set->calls[i]->time_s);
        next->entries[dictionary_entry(next, matches[i].label) - next->entries].n_calls++;
        training_set->calls[i]->match = matches[i];
    }
    for (size_t i = 0; i < next->prototypes.n; i++)
        next->prototype_labels[i] = next->entries[next->prototype_labels[i]].label;
    dictionary_sort_entries(next);
    free(entries);
    free(matches);
}

static int by_patch(const void *a, const void *b)
{
    const struct patch *left = &(*(struct training_call *const *)a)->patch;
    const struct patch *right = &(*(struct training_call *const *)b)->patch;
    if (left->duration_ms != right->duration_ms)
        return left->duration_ms < right->duration_ms ? -1 : 1;
    int order = memcmp(left->cells, right->cells, sizeof left->cells);
    return order ? order : memcmp(&left->texture, &right->texture, sizeof left->texture);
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
    if (learning_follows_development(learning))
        follow_development(training_set, &features, learning, &clustering);

    struct held_types held = held_types_find(previous, is_comparable ? learning->curation : NULL,
                                             previous_matches, &features, &clustering);
    struct pieces pieces = cut_pieces(&features, &clustering, learning->clustering.size);
    struct dictionary *prototypes = make_prototypes(&features, &clustering, &pieces);
    int *types;
    struct dictionary *next = held_types_keep(&held, &pieces, prototypes, &types);
    next->grid_version = grid_version;
    snprintf(next->id, sizeof next->id, "%s", id);
    next->version = 1 + (int)fmax(previous ? previous->version : 0, learning->issued.version);
    next->next_label = learning->issued.next_label;
    next->n_distinct_calls = clustering.n_distinct;
    next->provisional = clustering.n_distinct < MIN_SETTLED_CALLS;
    struct parting *partings = list_partings(&clustering, types, next->n_entries, training_set);
    assign_labels(next, previous, previous_matches, partings, &features, training_set);

    free(partings);
    free(types);
    dictionary_release(prototypes);
    pieces_free(&pieces);
    held_types_free(&held);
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
