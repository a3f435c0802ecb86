#include "core/dictionary/held_types.h"

#include "core/memory.h"
#include "core/numbers.h"

#include <stdlib.h>

enum {
    MAX_HELD_PROTOTYPES = 400, /* leaves room in a dictionary's file for those that are learned */
};
/* Of a piece's mean to a held prototype. Means are alike even where single calls are not, as with
 * noise. */
static const float min_held_similarity = 0.75F;

/* Adds the entry to `next`, unless it is there. */
static int index_of(struct dictionary *next, int *types, struct entry entry, int type)
{
    size_t index = 0;
    while (index < next->n_entries &&
           (next->entries[index].label != entry.label || types[index] != type))
        index++;
    entry.n_calls = 0;
    next->entries[index] = entry;
    types[index] = type;
    next->n_entries += index == next->n_entries;
    return (int)index;
}

static size_t entry_index(const struct dictionary *dictionary, int label)
{
    return (size_t)(dictionary_entry(dictionary, label) - dictionary->entries);
}

/* The new type that has most of the calls of each previous entry, or -1. The caller frees them. */
static int *find_heirs(const struct dictionary *previous, const struct type_match *matches,
                       size_t n_calls, const struct clustering *clustering)
{
    size_t n_types = clustering->n_types;
    float *counts = NEW_ARRAY(float, previous->n_entries *n_types);
    for (size_t call = 0; call < n_calls; call++)
        if (clustering->types[call] >= 0 && !matches[call].outlier)
            counts[entry_index(previous, matches[call].label) * n_types +
                   (size_t)clustering->types[call]]++;
    int *heirs = NEW_ARRAY(int, previous->n_entries);
    for (size_t entry = 0; entry < previous->n_entries; entry++) {
        size_t most = vector_peak(counts + entry * n_types, n_types);
        heirs[entry] = counts[entry * n_types + most] > 0 ? (int)most : -1;
    }
    free(counts);
    return heirs;
}

/* Whether each previous entry is held. The caller frees them. */
static bool *find_held(const struct dictionary *previous, const struct curation *curation,
                       const int *heirs)
{
    bool *is_held = NEW_ARRAY(bool, previous->n_entries);
    for (size_t own = 0; own < previous->n_entries; own++) {
        is_held[own] = curation_holds(curation, previous->entries[own].label);
        for (size_t other = 0; heirs[own] >= 0 && other < previous->n_entries; other++)
            is_held[own] |= heirs[other] == heirs[own] &&
                            curation_tells_apart(curation, previous->entries[own].label,
                                                 previous->entries[other].label);
    }
    return is_held;
}

static bool can_copy(const struct dictionary *previous, const bool *is_held, enum shaping shaping)
{
    size_t n_held = 0;
    for (size_t i = 0; i < previous->prototypes.n; i++)
        n_held += is_held[entry_index(previous, previous->prototype_labels[i])];
    return previous->prototypes.shaping == shaping && n_held <= MAX_HELD_PROTOTYPES;
}

/* Each held entry's heir is then a type with just its calls. */
static void give_own_types(struct held_types *held)
{
    for (size_t entry = 0; entry < held->previous->n_entries; entry++)
        if (held->is_held[entry])
            held->heirs[entry] =
                clustering_add_type(held->clustering, (struct found_type){.parent = -1});
    for (size_t call = 0; call < held->n_calls; call++) {
        size_t entry = entry_index(held->previous, held->matches[call].label);
        if (held->is_held[entry] && !held->matches[call].outlier)
            held->clustering->types[call] = held->heirs[entry];
    }
}

struct held_types held_types_find(const struct dictionary *previous,
                                  const struct curation *curation, const struct type_match *matches,
                                  const struct features *calls, struct clustering *clustering)
{
    struct held_types held = {previous, matches, calls->n, clustering};
    if (!curation)
        return held;
    held.heirs = find_heirs(previous, matches, calls->n, clustering);
    held.is_held = find_held(previous, curation, held.heirs);
    held.copies = can_copy(previous, held.is_held, calls->shaping);
    if (!held.copies)
        give_own_types(&held);
    return held;
}

void held_types_free(struct held_types *held)
{
    free(held->is_held);
    free(held->heirs);
}

/* Whether the label that most of the group's calls had is held. */
static bool is_mostly_held(const struct held_types *held, const int *groups, int group)
{
    float *counts = NEW_ARRAY(float, held->previous->n_entries);
    for (size_t call = 0; call < held->n_calls; call++)
        if (groups[call] == group)
            counts[entry_index(held->previous, held->matches[call].label)]++;
    size_t most = vector_peak(counts, held->previous->n_entries);
    free(counts);
    return held->is_held[most];
}

static bool is_held_part_of_continuum(const struct held_types *held, int type)
{
    return type >= 0 && held->clustering->found[type].standing == STANDING_CONTINUUM &&
           is_mostly_held(held, held->clustering->types, type);
}

/* Whether copied prototypes stand for the piece's calls. */
static bool is_covered(const struct held_types *held, const struct pieces *pieces,
                       const struct features *means, size_t piece)
{
    return is_held_part_of_continuum(held, pieces->types[piece]) ||
           (is_mostly_held(held, pieces->of_calls, (int)piece) &&
            dictionary_label_vector(held->previous, features_vector(means, piece),
                                    means->traits[piece])
                    .similarity >= min_held_similarity);
}

static int index_of_type(const struct held_types *held, struct dictionary *next, int *types,
                         int type)
{
    for (size_t entry = 0; held->is_held && !held->copies && entry < held->previous->n_entries;
         entry++)
        if (held->is_held[entry] && held->heirs[entry] == type)
            return index_of(next, types, held->previous->entries[entry], -1);
    return index_of(next, types, (struct entry){.standing = held->clustering->found[type].standing},
                    type);
}

struct dictionary *held_types_keep(const struct held_types *held, const struct pieces *pieces,
                                   const struct dictionary *learned, int **types)
{
    const struct dictionary *previous = held->previous;
    size_t room = pieces->n + (held->copies ? previous->prototypes.n : 0);
    struct dictionary *next = dictionary_create(learned->prototypes.shaping, room);
    next->entries = NEW_ARRAY(struct entry, room);
    *types = NEW_ARRAY(int, room);
    size_t n = 0;
    for (size_t piece = 0; piece < pieces->n; piece++)
        if (!held->copies || !is_covered(held, pieces, &learned->prototypes, piece))
            dictionary_copy_prototype(next, n++, learned, piece,
                                      index_of_type(held, next, *types, pieces->types[piece]));
    for (size_t i = 0; held->copies && i < previous->prototypes.n; i++) {
        size_t entry = entry_index(previous, previous->prototype_labels[i]);
        if (!held->is_held[entry])
            continue;
        dictionary_copy_prototype(next, n, previous, i,
                                  index_of(next, *types, previous->entries[entry], -1));
        /* Centres are comparable only if they were placed together. */
        struct scope *scope = &next->prototype_scopes[n++];
        if (scope->is_in_continuum && is_held_part_of_continuum(held, held->heirs[entry]))
            scope->centre = held->clustering->found[held->heirs[entry]].centre;
    }
    next->prototypes.n = n;
    next->outlier_similarity = learned->outlier_similarity;
    dictionary_apply_levels(next);
    return next;
}
