#include "core/dictionary/lineage.h"

#include "core/memory.h"

#include <stdlib.h>

/* A smaller part can leave a type, or join it, without changing what its label means. */
static const double comparable_share = 0.2;

/* Parents are the previous version's entries, and children the new types. */
struct family {
    size_t n_parents, n_children;
    size_t *shared; /* calls of each parent that went to each child */
    size_t *parent_calls, *child_calls;
    int *heirs;   /* the child with most of each parent's calls, or -1 */
    int *origins; /* the parent of most of each child's calls, or -1 */
};

static size_t shared(const struct family *family, size_t parent, size_t child)
{
    return family->shared[parent * family->n_children + child];
}

static void count_calls(struct family *family, const struct dictionary *previous,
                        const struct verdict *earlier, const int *types, size_t n_calls)
{
    for (size_t call = 0; call < n_calls; call++) {
        size_t child = (size_t)types[call];
        family->child_calls[child]++;
        /* An outlier had its label only for want of a better. */
        if (!previous || earlier[call].outlier)
            continue;
        size_t parent =
            (size_t)(dictionary_entry(previous, earlier[call].label) - previous->entries);
        family->parent_calls[parent]++;
        family->shared[parent * family->n_children + child]++;
    }
}

static void find_kin(struct family *family)
{
    for (size_t parent = 0; parent < family->n_parents; parent++) {
        family->heirs[parent] = -1;
        for (size_t child = 0, max = 0; child < family->n_children; child++)
            if (shared(family, parent, child) > max) {
                max = shared(family, parent, child);
                family->heirs[parent] = (int)child;
            }
    }
    for (size_t child = 0; child < family->n_children; child++) {
        family->origins[child] = -1;
        size_t n_known = 0;
        for (size_t parent = 0, max = 0; parent < family->n_parents; parent++) {
            n_known += shared(family, parent, child);
            if (shared(family, parent, child) > max) {
                max = shared(family, parent, child);
                family->origins[child] = (int)parent;
            }
        }
        if (3 * n_known < family->child_calls[child])
            family->origins[child] = -1;
    }
}

/* Whether the child is its origin's heir, with no comparable sibling or second parent. */
static bool keeps_label(const struct family *family, size_t child)
{
    if (family->origins[child] < 0 || family->heirs[family->origins[child]] != (int)child)
        return false;
    size_t parent = (size_t)family->origins[child];
    for (size_t other = 0; other < family->n_children; other++)
        if (other != child && family->origins[other] == (int)parent &&
            (double)shared(family, parent, other) >=
                comparable_share * (double)family->parent_calls[parent])
            return false;
    for (size_t other = 0; other < family->n_parents; other++)
        if (other != parent && family->heirs[other] == (int)child &&
            (double)shared(family, other, child) >=
                comparable_share * (double)family->child_calls[child])
            return false;
    return true;
}

static bool is_kin(const struct family *family, size_t parent, size_t child)
{
    return family->heirs[parent] == (int)child || family->origins[child] == (int)parent;
}

static void record_changes(const struct family *family, const struct dictionary *previous,
                           const int *labels, struct dictionary *next)
{
    /* Each parent has at most one heir, and each child at most one origin. */
    struct change *change = next->changes =
        NEW_ARRAY(struct change, family->n_parents + family->n_children);
    for (size_t parent = 0; parent < family->n_parents; parent++) {
        int from = previous->entries[parent].label;
        size_t n_kin = 0;
        for (size_t child = 0; child < family->n_children; child++)
            n_kin += is_kin(family, parent, child);
        if (!n_kin)
            *change++ = (struct change){
                .kind = CHANGE_RETIRED, .from = from, .to = NO_LABEL, .to_is_new = false};
        for (size_t child = 0; child < family->n_children; child++)
            if (is_kin(family, parent, child) && labels[child] != from)
                *change++ = (struct change){.kind = n_kin > 1 ? CHANGE_SPLIT : CHANGE_MERGED,
                                            .from = from,
                                            .to = labels[child],
                                            .to_is_new = labels[child] >= previous->next_label};
    }
    for (size_t child = 0; child < family->n_children; child++)
        if (family->origins[child] < 0)
            *change++ = (struct change){
                .kind = CHANGE_BORN, .from = NO_LABEL, .to = labels[child], .to_is_new = true};
    next->n_changes = (size_t)(change - next->changes);
}

void lineage_trace(const struct dictionary *previous, const struct verdict *earlier,
                   const int *types, size_t n_calls, size_t n_types, int *labels,
                   struct dictionary *next)
{
    size_t n_parents = previous ? previous->n_entries : 0;
    struct family family = {.n_parents = n_parents,
                            .n_children = n_types,
                            .shared = NEW_ARRAY(size_t, n_parents * n_types),
                            .parent_calls = NEW_ARRAY(size_t, n_parents),
                            .child_calls = NEW_ARRAY(size_t, n_types),
                            .heirs = NEW_ARRAY(int, n_parents),
                            .origins = NEW_ARRAY(int, n_types)};
    count_calls(&family, previous, earlier, types, n_calls);
    find_kin(&family);

    next->next_label = previous ? previous->next_label : 1;
    for (size_t child = 0; child < n_types; child++)
        labels[child] = previous && keeps_label(&family, child)
                            ? previous->entries[family.origins[child]].label
                            : next->next_label++;
    record_changes(&family, previous, labels, next);
    free(family.shared);
    free(family.parent_calls);
    free(family.child_calls);
    free(family.heirs);
    free(family.origins);
}
