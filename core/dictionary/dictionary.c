#include "core/dictionary/dictionary.h"

#include "core/memory.h"
#include "core/numbers.h"

#include <stdlib.h>

struct dictionary *dictionary_create(enum shaping shaping, size_t n_prototypes)
{
    struct dictionary *dictionary = NEW(struct dictionary);
    dictionary->references = 1;
    dictionary->prototypes = features_create(shaping, n_prototypes);
    dictionary->prototype_levels = NEW_ARRAY(uint8_t, n_prototypes * shaping_dimensions(shaping));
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
    free(dictionary->entries);
    free(dictionary->changes);
    free(dictionary);
}

struct type_match dictionary_label_vector(const struct dictionary *dictionary, const float *vector,
                                          struct traits traits)
{
    struct type_match match;
    size_t nearest = features_nearest(&dictionary->prototypes, vector, traits, &match.similarity);
    match.label = dictionary->prototype_labels[nearest];
    match.outlier = match.similarity < dictionary->outlier_similarity;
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

const struct entry *dictionary_entry(const struct dictionary *dictionary, int label)
{
    for (size_t i = 0; i < dictionary->n_entries; i++)
        if (dictionary->entries[i].label == label)
            return &dictionary->entries[i];
    return NULL;
}
