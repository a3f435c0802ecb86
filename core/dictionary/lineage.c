#include "core/dictionary/lineage.h"

#include "core/memory.h"

#include <stdlib.h>

/* A smaller part can leave a type, or join it, without changing what its label means. */
static const double comparable_share = 0.2;

enum {
    /* A child with fewer than one call in so many from any parents is newly born. */
    MIN_INHERITED_ONE_IN = 3,
};

/* The contingency table. Parents are the previous version's entries, and children the new types. */
struct overlap {
    size_t n_parents, n_children;
    bool *is_held_parent, *is_held_child;
    size_t *shared; /* calls of each parent that went to each child */
    size_t *parent_calls, *child_calls;
    int *main_child;  /* the child with most of each parent's calls, or -1 */
    int *main_parent; /* the parent of most of each child's calls, or -1 */
};

static size_t shared(const struct overlap *overlap, size_t parent, size_t child)
{
    return overlap->shared[parent * overlap->n_children + child];
}

/* Whether the child is more partings away from its first ancestor than the entry is. */
static bool is_later_generation(const struct parting *partings, size_t child,
                                const struct dictionary *previous, const struct entry *entry)
{
    int ancestor = partings[child].parent;
    while (ancestor >= 0 && (entry = dictionary_parent(previous, entry)))
        ancestor = partings[ancestor].parent;
    return ancestor >= 0;
}

static void count_calls(struct overlap *overlap, const struct dictionary *previous,
                        const struct type_match *previous_matches, const int *types, size_t n_calls,
                        const struct parting *partings)
{
    for (size_t call = 0; call < n_calls; call++) {
        size_t child = (size_t)types[call];
        overlap->child_calls[child]++;
        /* An outlier's label is only its nearest, and is no evidence of descent. */
        if (!previous || previous_matches[call].outlier)
            continue;
        size_t parent =
            (size_t)(dictionary_entry(previous, previous_matches[call].label) - previous->entries);
        if (overlap->is_held_parent[parent] || overlap->is_held_child[child] ||
            is_later_generation(partings, child, previous, &previous->entries[parent]))
            continue;
        overlap->parent_calls[parent]++;
        overlap->shared[parent * overlap->n_children + child]++;
    }
}

static void find_main_links(struct overlap *overlap)
{
    for (size_t parent = 0; parent < overlap->n_parents; parent++) {
        overlap->main_child[parent] = -1;
        for (size_t child = 0, max = 0; child < overlap->n_children; child++)
            if (shared(overlap, parent, child) > max) {
                max = shared(overlap, parent, child);
                overlap->main_child[parent] = (int)child;
            }
    }
    for (size_t child = 0; child < overlap->n_children; child++) {
        overlap->main_parent[child] = -1;
        size_t n_inherited = 0;
        for (size_t parent = 0, max = 0; parent < overlap->n_parents; parent++) {
            n_inherited += shared(overlap, parent, child);
            if (shared(overlap, parent, child) > max) {
                max = shared(overlap, parent, child);
                overlap->main_parent[child] = (int)parent;
            }
        }
        if (MIN_INHERITED_ONE_IN * n_inherited < overlap->child_calls[child])
            overlap->main_parent[child] = -1;
    }
}

/* Whether the child and its main parent are each other's main link, with no comparable sibling or
 * second parent. */
static bool keeps_label(const struct overlap *overlap, size_t child)
{
    if (overlap->main_parent[child] < 0 ||
        overlap->main_child[overlap->main_parent[child]] != (int)child)
        return false;
    size_t parent = (size_t)overlap->main_parent[child];
    for (size_t other = 0; other < overlap->n_children; other++)
        if (other != child && overlap->main_parent[other] == (int)parent &&
            (double)shared(overlap, parent, other) >=
                comparable_share * (double)overlap->parent_calls[parent])
            return false;
    for (size_t other = 0; other < overlap->n_parents; other++)
        if (other != parent && overlap->main_child[other] == (int)child &&
            (double)shared(overlap, other, child) >=
                comparable_share * (double)overlap->child_calls[child])
            return false;
    return true;
}

static bool is_linked(const struct overlap *overlap, size_t parent, size_t child)
{
    return overlap->main_child[parent] == (int)child || overlap->main_parent[child] == (int)parent;
}

static void record_changes(const struct overlap *overlap, const struct dictionary *previous,
                           const struct parting *partings, struct dictionary *next)
{
    const struct entry *children = next->entries;
    /* Each parent has at most one main child, and each child at most one main parent. */
    struct change *change = next->changes =
        NEW_ARRAY(struct change, overlap->n_parents + overlap->n_children);
    for (size_t parent = 0; parent < overlap->n_parents; parent++) {
        int from = previous->entries[parent].label;
        size_t n_links = 0;
        for (size_t child = 0; child < overlap->n_children; child++)
            n_links += is_linked(overlap, parent, child);
        if (!n_links && !overlap->is_held_parent[parent])
            *change++ = (struct change){
                .kind = CHANGE_RETIRED, .from = from, .to = NO_LABEL, .to_is_new = false};
        for (size_t child = 0; child < overlap->n_children; child++)
            if (is_linked(overlap, parent, child) && children[child].label != from)
                *change++ =
                    (struct change){.kind = n_links > 1 ? CHANGE_SPLIT : CHANGE_MERGED,
                                    .from = from,
                                    .to = children[child].label,
                                    .to_is_new = children[child].label >= previous->next_label};
    }
    for (size_t child = 0; child < overlap->n_children; child++)
        if (overlap->main_parent[child] < 0 && !overlap->is_held_child[child])
            *change++ = (struct change){.kind = children[child].parent ? CHANGE_SPLIT : CHANGE_BORN,
                                        .from = children[child].parent,
                                        .to = children[child].label,
                                        .to_is_new = true,
                                        .time_s = partings[child].time_s};
    next->n_changes = (size_t)(change - next->changes);
}

/* The time that was first found stays, since the training set thins out with age. */
static void note_parting(struct entry *child, int parent, double time_s,
                         const struct dictionary *previous)
{
    const struct entry *before = previous ? dictionary_entry(previous, child->label) : NULL;
    child->parent = parent;
    child->parted_time_s = before && before->parent ? before->parted_time_s : time_s;
}

void lineage_trace(const struct dictionary *previous, const struct type_match *previous_matches,
                   const int *types, size_t n_calls, const struct parting *partings,
                   struct dictionary *next)
{
    struct entry *children = next->entries;
    size_t n_types = next->n_entries;
    size_t n_parents = previous ? previous->n_entries : 0;
    struct overlap overlap = {.n_parents = n_parents,
                              .n_children = n_types,
                              .is_held_parent = NEW_ARRAY(bool, n_parents),
                              .is_held_child = NEW_ARRAY(bool, n_types),
                              .shared = NEW_ARRAY(size_t, n_parents * n_types),
                              .parent_calls = NEW_ARRAY(size_t, n_parents),
                              .child_calls = NEW_ARRAY(size_t, n_types),
                              .main_child = NEW_ARRAY(int, n_parents),
                              .main_parent = NEW_ARRAY(int, n_types)};
    for (size_t child = 0; previous && child < n_types; child++)
        if (children[child].label) {
            overlap.is_held_child[child] = true;
            overlap.is_held_parent[dictionary_entry(previous, children[child].label) -
                                   previous->entries] = true;
        }
    count_calls(&overlap, previous, previous_matches, types, n_calls, partings);
    find_main_links(&overlap);

    if (next->next_label < (previous ? previous->next_label : 1))
        next->next_label = previous ? previous->next_label : 1;
    for (size_t child = 0; child < n_types; child++)
        if (!children[child].label)
            children[child].label = previous && keeps_label(&overlap, child)
                                        ? previous->entries[overlap.main_parent[child]].label
                                        : next->next_label++;
    for (size_t child = 0; child < n_types; child++)
        if (partings[child].parent >= 0)
            note_parting(&children[child], children[partings[child].parent].label,
                         partings[child].time_s, previous);
    record_changes(&overlap, previous, partings, next);
    free(overlap.is_held_parent);
    free(overlap.is_held_child);
    free(overlap.shared);
    free(overlap.parent_calls);
    free(overlap.child_calls);
    free(overlap.main_child);
    free(overlap.main_parent);
}
