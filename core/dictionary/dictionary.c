#include "core/dictionary/dictionary.h"

#include "core/memory.h"
#include "core/numbers.h"

#include <stdlib.h>

struct dictionary *dictionary_create(enum shaping shaping, size_t n_prototypes)
{
    struct dictionary *dictionary = NEW(struct dictionary);
    dictionary->references = 1;
    dictionary->prototypes = features_create(shaping, n_prototypes);
    dictionary->prototype_levels = NEW_ARRAY(uint8_t, n_prototypes * shapings[shaping].dimensions);
    dictionary->prototype_scopes = NEW_ARRAY(struct scope, n_prototypes);
    dictionary->prototype_labels = NEW_ARRAY(int, n_prototypes);
    return dictionary;
}

void dictionary_set_prototype(struct dictionary *dictionary, size_t index,
                              const struct features *means, size_t mean, int label)
{
    const float *vector = features_vector(means, mean);
    float scale = PROTOTYPE_LEVELS / vector[vector_peak(vector, means->dimensions)];
    for (size_t i = 0; i < means->dimensions; i++)
        dictionary->prototype_levels[index * means->dimensions + i] =
            (uint8_t)lroundf(scale * vector[i]);
    dictionary->prototypes.traits[index] = means->traits[mean];
    dictionary->prototype_labels[index] = label;
}

void dictionary_copy_prototype(struct dictionary *dictionary, size_t index,
                               const struct dictionary *from, size_t from_index, int label)
{
    size_t dimensions = from->prototypes.dimensions;
    memcpy(dictionary->prototype_levels + index * dimensions,
           from->prototype_levels + from_index * dimensions, dimensions);
    dictionary->prototypes.traits[index] = from->prototypes.traits[from_index];
    dictionary->prototype_scopes[index] = from->prototype_scopes[from_index];
    dictionary->prototype_labels[index] = label;
}

void dictionary_apply_levels(struct dictionary *dictionary)
{
    struct features *prototypes = &dictionary->prototypes;
    for (size_t i = 0; i < prototypes->n * prototypes->dimensions; i++)
        prototypes->vectors[i] = dictionary->prototype_levels[i];
    for (size_t index = 0; index < prototypes->n; index++)
        vector_normalise(features_vector(prototypes, index), prototypes->dimensions);
}

struct dictionary *dictionary_retain(struct dictionary *dictionary)
{
    if (dictionary)
        dictionary->references++;
    return dictionary;
}

void dictionary_release(struct dictionary *dictionary)
{
    if (!dictionary || --dictionary->references)
        return;
    features_free(&dictionary->prototypes);
    free(dictionary->prototype_levels);
    free(dictionary->prototype_labels);
    free(dictionary->prototype_scopes);
    free(dictionary->entries);
    free(dictionary->changes);
    free(dictionary);
}

float dictionary_outlier_similarity(const struct dictionary *dictionary, size_t prototype)
{
    float own = dictionary->prototype_scopes[prototype].outlier_similarity;
    return own > 0 ? own : dictionary->outlier_similarity;
}

static bool is_outlier(const struct dictionary *dictionary, size_t prototype, float similarity)
{
    return similarity < dictionary_outlier_similarity(dictionary, prototype);
}

static bool has_continuum(const struct dictionary *dictionary)
{
    for (size_t i = 0; i < dictionary->prototypes.n; i++)
        if (dictionary->prototype_scopes[i].is_in_continuum)
            return true;
    return false;
}

/* Within half as much again as the distance at which a call is an outlier. */
static bool nearly_fits(const struct dictionary *dictionary, size_t prototype, float similarity)
{
    float limit = dictionary_outlier_similarity(dictionary, prototype);
    return similarity >= limit * sqrtf(limit);
}

/* A type that stands apart takes only the calls that nearly fit it, and the continuum takes the
 * rest. Otherwise a rare type would gather all the odd calls on its side. */
static size_t find_beside_continuum(const struct dictionary *dictionary, const float *vector,
                                    const struct traits *traits, struct type_match *match)
{
    size_t nearest = 0, in_continuum = 0;
    float max = -1, max_of_centre = -1, max_in_continuum = -1;
    for (size_t i = 0; i < dictionary->prototypes.n; i++) {
        const struct scope *scope = &dictionary->prototype_scopes[i];
        float similarity = features_similarity(&dictionary->prototypes, i, vector, traits);
        if (similarity > max &&
            (scope->is_in_continuum || nearly_fits(dictionary, i, similarity))) {
            max = similarity;
            nearest = i;
        }
        float of_centre = scope->is_in_continuum ? traits_similarity(&scope->centre, traits) : -2;
        if (of_centre > max_of_centre ||
            (of_centre == max_of_centre && similarity > max_in_continuum)) {
            max_of_centre = of_centre;
            max_in_continuum = similarity;
            in_continuum = i;
        }
    }
    match->similarity = max;
    match->outlier = is_outlier(dictionary, nearest, max);
    return dictionary->prototype_scopes[nearest].is_in_continuum ? in_continuum : nearest;
}

size_t dictionary_prototype_of(const struct dictionary *dictionary, const float *vector,
                               struct traits traits, struct type_match *match)
{
    size_t prototype;
    if (has_continuum(dictionary)) {
        prototype = find_beside_continuum(dictionary, vector, &traits, match);
    } else {
        prototype = features_nearest(&dictionary->prototypes, vector, traits, &match->similarity);
        match->outlier = is_outlier(dictionary, prototype, match->similarity);
    }
    match->label = dictionary->prototype_labels[prototype];
    return prototype;
}

struct type_match dictionary_label_vector(const struct dictionary *dictionary, const float *vector,
                                          struct traits traits)
{
    struct type_match match;
    dictionary_prototype_of(dictionary, vector, traits, &match);
    return match;
}

struct type_match dictionary_label(const struct dictionary *dictionary, const struct patch *patch)
{
    if (patch->grid_version != dictionary->grid_version)
        return (struct type_match){.label = NO_LABEL};
    float vector[PATCH_CELLS];
    struct traits traits = shape_patch(dictionary->prototypes.shaping, patch, vector);
    return dictionary_label_vector(dictionary, vector, traits);
}

static int by_descending_calls(const void *a, const void *b)
{
    const struct entry *left = a;
    const struct entry *right = b;
    if (left->n_calls != right->n_calls)
        return left->n_calls > right->n_calls ? -1 : 1;
    return left->label - right->label;
}

void dictionary_sort_entries(struct dictionary *dictionary)
{
    qsort(dictionary->entries, dictionary->n_entries, sizeof *dictionary->entries,
          by_descending_calls);
}

int dictionary_label_at(const struct dictionary *dictionary, int label, double time_s)
{
    const struct entry *entry = time_s > 0 ? dictionary_entry(dictionary, label) : NULL;
    while (entry && time_s < entry->parted_time_s && (entry = dictionary_parent(dictionary, entry)))
        label = entry->label;
    return label;
}

const struct entry *dictionary_parent(const struct dictionary *dictionary,
                                      const struct entry *entry)
{
    /* A parent's label is the lower, so no line of descent is a circle. */
    return entry->parent < entry->label ? dictionary_entry(dictionary, entry->parent) : NULL;
}

const struct entry *dictionary_entry(const struct dictionary *dictionary, int label)
{
    for (size_t i = 0; i < dictionary->n_entries; i++)
        if (dictionary->entries[i].label == label)
            return &dictionary->entries[i];
    return NULL;
}
