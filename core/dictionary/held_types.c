#include "core/dictionary/held_types.h"

#include "core/memory.h"

#include <stdlib.h>

enum {
    MAX_HELD_PROTOTYPES = 400, /* leaves room in a dictionary's file for those that are learned */
};
/* Of a piece's mean to a held prototype. Means are alike even where single calls are not, as with
 * noise. */
static const float min_held_similarity = 0.75F;

/* The types of the next version, numbered as they come. */
struct numbering {
    int *labels;  /* of held ones; NO_LABEL for the others */
    int *sources; /* the clustering's type; -1 for held ones */
    size_t n;
};

static int type_index(struct numbering *numbering, int label, int source)
{
    size_t index = 0;
    while (index < numbering->n &&
           (numbering->labels[index] != label || numbering->sources[index] != source))
        index++;
    numbering->labels[index] = label;
    numbering->sources[index] = source;
    numbering->n += index == numbering->n;
    return (int)index;
}

/* The held label that most of the piece's calls had, or NO_LABEL. */
static int held_label_of(const struct dictionary *previous, const struct curation *curation,
                         const struct type_match *matches, size_t n_calls, const int *pieces,
                         int piece)
{
    size_t *counts = NEW_ARRAY(size_t, previous->n_entries);
    size_t most = 0;
    for (size_t call = 0; call < n_calls; call++) {
        if (pieces[call] != piece)
            continue;
        size_t entry =
            (size_t)(dictionary_entry(previous, matches[call].label) - previous->entries);
        most = ++counts[entry] > counts[most] ? entry : most;
    }
    free(counts);
    int label = previous->entries[most].label;
    return curation_holds(curation, label) ? label : NO_LABEL;
}

/* Otherwise held types get new prototypes from their pieces. */
static bool can_copy(const struct dictionary *previous, const struct curation *curation,
                     enum shaping shaping)
{
    size_t n_held = 0;
    for (size_t i = 0; i < previous->prototypes.n; i++)
        n_held += curation_holds(curation, previous->prototype_labels[i]);
    return previous->prototypes.shaping == shaping && n_held <= MAX_HELD_PROTOTYPES;
}

int *held_types_keep(const struct dictionary *previous, const struct curation *curation,
                     const struct type_match *previous_matches, size_t n_calls,
                     const struct clustering *clustering, const struct features *means,
                     struct dictionary *next)
{
    struct numbering numbering = {NEW_ARRAY(int, next->prototypes.n),
                                  NEW_ARRAY(int, next->prototypes.n), 0};
    bool copies = curation && can_copy(previous, curation, means->shaping);
    size_t n = 0;
    for (size_t piece = 0; piece < clustering->n_pieces; piece++) {
        int type = clustering->piece_types[piece];
        if (type < 0)
            continue;
        int label = curation ? held_label_of(previous, curation, previous_matches, n_calls,
                                             clustering->pieces, (int)piece)
                             : NO_LABEL;
        if (label && copies) {
            if (dictionary_label_vector(previous, features_vector(means, piece),
                                        means->traits[piece])
                    .similarity >= min_held_similarity)
                continue;
            label = NO_LABEL;
        }
        dictionary_set_prototype(next, n++, means, piece,
                                 type_index(&numbering, label, label ? -1 : type));
    }
    for (size_t i = 0; copies && i < previous->prototypes.n; i++)
        if (curation_holds(curation, previous->prototype_labels[i]))
            dictionary_copy_prototype(next, n++, previous, i,
                                      type_index(&numbering, previous->prototype_labels[i], -1));
    next->prototypes.n = n;
    next->n_entries = numbering.n;
    dictionary_apply_levels(next);
    free(numbering.sources);
    return numbering.labels;
}
