#include "core/dictionary/naming.h"

#include "core/memory.h"

#include <stdlib.h>

/* Where the call or the example fits no type, only this much likeness passes a name on. */
static const float min_outlier_similarity = 0.9F;
/* A type that is not known to stand apart may hold calls that are little alike. */
static const float min_loose_similarity = 0.135F;

/* Once the named types hold this share of the calls, a type without a name is more likely a variant
 * of one than a kind that the user has left out. Its calls then take the name of a similar example.
 */
static const double min_named_share = 0.9;
static const float min_variant_similarity = 0.5F;

struct example_type {
    int label; /* as it is announced; NO_LABEL if it fits no type */
    char name[TYPE_NAME_BYTES];
};

/* Writes the call's match, as of its time. Returns its entry, or NULL if it fits none. A few of any
 * type's own calls are outliers. Where the type stands apart, those within twice the limit's
 * distance can be nothing else. */
static const struct entry *fitting_entry(const struct dictionary *dictionary, const float *vector,
                                         struct traits traits, double time_s,
                                         struct type_match *match)
{
    size_t prototype = dictionary_prototype_of(dictionary, vector, traits, match);
    match->label = dictionary_label_at(dictionary, match->label, time_s);
    const struct entry *entry = dictionary_entry(dictionary, match->label);
    float limit = dictionary_outlier_similarity(dictionary, prototype);
    bool is_near = entry->standing == STANDING_APART && match->similarity >= limit * limit;
    return !match->outlier || is_near ? entry : NULL;
}

static bool has_example(const struct naming *naming, int label)
{
    for (size_t i = 0; i < naming->examples.n; i++)
        if (naming->types[i].label == label)
            return true;
    return false;
}

static bool names_nearly_all(const struct naming *naming)
{
    double n_calls = 0, n_named = 0;
    for (size_t i = 0; i < naming->dictionary->n_entries; i++) {
        const struct entry *entry = &naming->dictionary->entries[i];
        n_calls += (double)entry->n_calls;
        if (has_example(naming, curation_of_type(naming->curation, entry->label).label))
            n_named += (double)entry->n_calls;
    }
    return n_named >= min_named_share * n_calls;
}

struct naming naming_create(const struct dictionary *dictionary, const struct curation *curation,
                            const struct named_call *examples, size_t n_examples)
{
    struct naming naming = {.dictionary = dictionary, .curation = curation};
    if (!dictionary)
        return naming;
    naming.examples = features_create(dictionary->prototypes.shaping, n_examples);
    naming.types = NEW_ARRAY(struct example_type, n_examples);
    size_t n = 0;
    for (size_t i = 0; i < n_examples; i++) {
        const struct named_call *example = &examples[i];
        if (example->patch.grid_version != dictionary->grid_version)
            continue;
        float *vector = features_vector(&naming.examples, n);
        naming.examples.traits[n] = shape_patch(naming.examples.shaping, &example->patch, vector);
        const struct entry *entry = fitting_entry(dictionary, vector, naming.examples.traits[n],
                                                  example->time_s, &(struct type_match){0});
        naming.types[n].label = entry ? curation_of_type(curation, entry->label).label : NO_LABEL;
        memcpy(naming.types[n++].name, example->name, TYPE_NAME_BYTES);
    }
    naming.examples.n = n;
    naming.names_nearly_all = names_nearly_all(&naming);
    return naming;
}

void naming_free(struct naming *naming)
{
    features_free(&naming->examples);
    free(naming->types);
}

/* Whether another type has parted from the same parent. Otherwise this one has only budded off, and
 * the parent goes on as a different syllable. */
static bool has_sibling(const struct dictionary *dictionary, const struct entry *entry)
{
    for (size_t i = 0; i < dictionary->n_entries; i++)
        if (dictionary->entries[i].parent == entry->parent && &dictionary->entries[i] != entry)
            return true;
    return false;
}

/* The type whose examples name this one: itself, or else the nearest ancestor that has any. A name
 * never passes back to an ancestor, whose calls were as much the sibling's. */
static int naming_label(const struct naming *naming, const struct entry *entry)
{
    int label = curation_of_type(naming->curation, entry->label).label;
    while (!has_example(naming, label) && has_sibling(naming->dictionary, entry) &&
           (entry = dictionary_parent(naming->dictionary, entry)))
        label = curation_of_type(naming->curation, entry->label).label;
    return label;
}

/* A type that has parted, or come of a parting, is known to be no mere variant. */
static bool may_be_variant(const struct naming *naming, const struct entry *entry, int label)
{
    for (size_t i = 0; i < naming->dictionary->n_entries; i++)
        if (naming->dictionary->entries[i].parent == entry->label)
            return false;
    return naming->names_nearly_all && !entry->parent && !has_example(naming, label);
}

const char *naming_name(const struct naming *naming, const struct patch *patch, double time_s,
                        struct type_match *match)
{
    float vector[PATCH_CELLS];
    struct traits traits = shape_patch(naming->examples.shaping, patch, vector);
    const struct entry *entry = fitting_entry(naming->dictionary, vector, traits, time_s, match);
    if (!naming->examples.n)
        return NULL;
    int label = entry ? naming_label(naming, entry) : NO_LABEL;
    float min_of_type = entry && entry->standing == STANDING_APART ? 0 : min_loose_similarity;
    bool is_variant = entry && may_be_variant(naming, entry, label);
    float min_of_others = is_variant ? min_variant_similarity : min_outlier_similarity;
    const char *name = NULL;
    float max = -1;
    for (size_t i = 0; i < naming->examples.n; i++) {
        bool is_of_type = entry && naming->types[i].label == label;
        if (entry && !is_variant && !is_of_type && naming->types[i].label != NO_LABEL)
            continue;
        float similarity = features_similarity(&naming->examples, i, vector, &traits);
        if (similarity > max && similarity >= (is_of_type ? min_of_type : min_of_others)) {
            max = similarity;
            name = naming->types[i].name;
        }
    }
    return name;
}
