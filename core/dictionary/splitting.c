#include "core/dictionary/splitting.h"

#include "core/memory.h"
#include "core/numbers.h"

#include <stdlib.h>

enum {
    MIN_PART_CALLS = 5,
    SMALLEST_PART_ONE_IN = 20,
    MAX_CUTS = 8,
    STRAYS_ONE_IN = 10, /* fewer of a prototype's calls in the other part do not divide it */
};

/* The calls of the type that is split. */
struct members {
    struct features features;
    int *pieces; /* twice the nearest prototype, plus 1 in the second part */
};

static bool is_split(const struct learning *learning, int learned_label, int label)
{
    return curation_of_type(learning->curation, learned_label).label == label;
}

static struct members find_members(const struct dictionary *previous, int label,
                                   const struct training_set *training_set,
                                   const struct learning *learning)
{
    struct members members = {features_create(previous->prototypes.shaping, training_set->n),
                              NEW_ARRAY(int, training_set->n)};
    size_t n = 0;
    for (size_t i = 0; i < training_set->n; i++) {
        float *vector = features_vector(&members.features, n);
        struct traits traits = members.features.traits[n] =
            shape_patch(members.features.shaping, &training_set->calls[i]->patch, vector);
        size_t nearest = dictionary_prototype_of(previous, vector, traits, &(struct type_match){0});
        members.pieces[n] = 2 * (int)nearest;
        n += is_split(learning, previous->prototype_labels[nearest], label);
    }
    members.features.n = n;
    return members;
}

/* Cuts into this many groups, and moves the second largest to the second part if it is large
 * enough. */
static bool try_cut(struct members *members, size_t n_groups, double lambda)
{
    size_t n = members->features.n;
    struct clustering clustering =
        cluster_calls(&members->features,
                      &(struct clustering_settings){.size = n_groups, .lambda = lambda}, NULL);
    struct features centroids;
    int *groups = clustering_types(&clustering, &members->features, &centroids);
    float sizes[MAX_CUTS] = {0};
    for (size_t i = 0; i < n; i++)
        sizes[groups[i]]++;
    sizes[vector_peak(sizes, n_groups)] = 0;
    size_t second = vector_peak(sizes, n_groups);
    bool is_enough = (size_t)sizes[second] >= size_max(MIN_PART_CALLS, n / SMALLEST_PART_ONE_IN);
    for (size_t i = 0; is_enough && i < n; i++)
        members->pieces[i] += groups[i] == (int)second;
    free(groups);
    features_free(&centroids);
    clustering_free(&clustering);
    return is_enough;
}

/* The weakest cut may only shave off a few strays, so finer ones are tried in turn. */
static bool cut(struct members *members, double lambda)
{
    for (size_t n_groups = 2;
         n_groups <= MAX_CUTS && n_groups * MIN_PART_CALLS <= members->features.n; n_groups++)
        if (try_cut(members, n_groups, lambda))
            return true;
    return false;
}

/* A prototype goes to one part as it is, where that fits, so that other types keep their calls. */
static struct dictionary *divide_prototypes(const struct dictionary *previous, int label,
                                            const struct members *members,
                                            const struct learning *learning)
{
    struct features means = features_create(members->features.shaping, 2 * previous->prototypes.n);
    features_average(&members->features, members->pieces, &means);
    size_t *sizes = NEW_ARRAY(size_t, means.n);
    size_t n_second = 0;
    for (size_t i = 0; i < members->features.n; i++) {
        sizes[members->pieces[i]]++;
        n_second += members->pieces[i] % 2;
    }
    size_t smaller_part = size_min(n_second, members->features.n - n_second);
    struct dictionary *next = dictionary_create(means.shaping, means.n);
    int first_label = learning->issued.next_label;
    size_t n = 0;
    for (size_t i = 0; i < previous->prototypes.n; i++) {
        const size_t *own = sizes + 2 * i;
        if (!is_split(learning, previous->prototype_labels[i], label))
            dictionary_copy_prototype(next, n++, previous, i, previous->prototype_labels[i]);
        else if (STRAYS_ONE_IN * size_min(own[0], own[1]) <=
                 size_min(own[0] + own[1], smaller_part))
            dictionary_copy_prototype(next, n++, previous, i, first_label + (own[1] > own[0]));
        else
            for (int part = 0; part < 2; part++) {
                next->prototype_scopes[n] = previous->prototype_scopes[i];
                dictionary_set_prototype(next, n++, &means, 2 * i + (size_t)part,
                                         first_label + part);
            }
    }
    next->prototypes.n = n;
    dictionary_apply_levels(next);
    free(sizes);
    features_free(&means);
    return next;
}

static struct change users_change(int from, int to)
{
    return (struct change){
        .kind = CHANGE_SPLIT, .from = from, .to = to, .to_is_new = true, .is_users = true};
}

/* Its calls are counted later. */
static void keep_entry(struct dictionary *next, const struct entry *entry)
{
    next->entries[next->n_entries] = *entry;
    next->entries[next->n_entries++].n_calls = 0;
}

static void list_types(struct dictionary *next, const struct dictionary *previous, int label,
                       const struct learning *learning)
{
    int first_label = learning->issued.next_label;
    next->entries = NEW_ARRAY(struct entry, previous->n_entries + 2);
    next->changes = NEW_ARRAY(struct change, 2);
    for (size_t i = 0; i < previous->n_entries; i++) {
        int from = previous->entries[i].label;
        if (!is_split(learning, from, label))
            keep_entry(next, &previous->entries[i]);
        else
            for (int part = 0; part < 2; part++)
                next->changes[next->n_changes++] = users_change(from, first_label + part);
    }
    for (int part = 0; part < 2; part++)
        next->entries[next->n_entries++].label = first_label + part;
}

/* How like the nearest of the other types that are merged with it this learned type is. Negative if
 * there is none. */
static float closeness(const struct dictionary *dictionary, int learned_label, int label,
                       const struct learning *learning)
{
    struct gram gram = features_gram(&dictionary->prototypes);
    const int *labels = dictionary->prototype_labels;
    float max = -1;
    for (size_t own = 0; own < gram.n; own++)
        for (size_t other = 0; other < gram.n; other++)
            if (labels[own] == learned_label && labels[other] != learned_label &&
                is_split(learning, labels[other], label))
                max = larger(max, gram_row(&gram, own)[other]);
    gram_free(&gram);
    return max;
}

/* Of the learned types that a user has merged into this one, the least like the others; or
 * NO_LABEL.
 */
static int least_alike(const struct dictionary *dictionary, int label,
                       const struct learning *learning)
{
    int found = NO_LABEL;
    float min = INFINITY;
    for (size_t i = 0; i < dictionary->n_entries; i++) {
        int own = dictionary->entries[i].label;
        float value =
            is_split(learning, own, label) ? closeness(dictionary, own, label, learning) : -1;
        if (value >= 0 && (value < min || (found == label && value < min + 1e-4F))) {
            min = value;
            found = own;
        }
    }
    return found;
}

/* A merge is taken apart and not cut afresh: a part with two parents could not go back to both when
 * the split and the merge are undone. */
static struct dictionary *separate(const struct dictionary *previous, int learned_label,
                                   const struct learning *learning)
{
    int new_label = learning->issued.next_label;
    struct dictionary *next =
        dictionary_create(previous->prototypes.shaping, previous->prototypes.n);
    for (size_t i = 0; i < previous->prototypes.n; i++) {
        int own = previous->prototype_labels[i];
        dictionary_copy_prototype(next, i, previous, i, own == learned_label ? new_label : own);
    }
    dictionary_apply_levels(next);
    next->entries = NEW_ARRAY(struct entry, previous->n_entries);
    for (size_t i = 0; i < previous->n_entries; i++)
        if (previous->entries[i].label != learned_label)
            keep_entry(next, &previous->entries[i]);
    next->entries[next->n_entries++].label = new_label;
    next->changes = NEW_ARRAY(struct change, 1);
    next->changes[next->n_changes++] = users_change(learned_label, new_label);
    return next;
}

static struct dictionary *divide(const struct dictionary *previous, int label,
                                 const struct training_set *training_set,
                                 const struct learning *learning)
{
    struct members members = find_members(previous, label, training_set, learning);
    struct dictionary *next = cut(&members, learning->clustering.lambda)
                                  ? divide_prototypes(previous, label, &members, learning)
                                  : NULL;
    features_free(&members.features);
    free(members.pieces);
    if (next)
        list_types(next, previous, label, learning);
    return next;
}

/* Returns whether each new part has calls. */
static bool count_calls(struct dictionary *next, struct training_set *training_set)
{
    for (size_t i = 0; i < training_set->n; i++) {
        struct training_call *call = training_set->calls[i];
        call->match = dictionary_label(next, &call->patch);
        next->entries[dictionary_entry(next, call->match.label) - next->entries].n_calls++;
    }
    bool has_calls = true;
    for (size_t i = 0; i < next->n_changes; i++)
        has_calls &= dictionary_entry(next, next->changes[i].to)->n_calls > 0;
    dictionary_sort_entries(next);
    return has_calls;
}

struct dictionary *dictionary_split(const struct dictionary *previous, int label,
                                    struct training_set *training_set,
                                    const struct learning *learning)
{
    int merged_label = least_alike(previous, label, learning);
    struct dictionary *next = merged_label != NO_LABEL
                                  ? separate(previous, merged_label, learning)
                                  : divide(previous, label, training_set, learning);
    if (!next)
        return NULL;
    memcpy(next->id, previous->id, sizeof next->id);
    next->version = learning->issued.version + 1;
    next->next_label = learning->issued.next_label + 2;
    next->grid_version = previous->grid_version;
    next->provisional = previous->provisional;
    next->n_distinct_calls = previous->n_distinct_calls;
    next->outlier_similarity = previous->outlier_similarity;
    if (count_calls(next, training_set))
        return next;
    dictionary_release(next);
    return NULL;
}
