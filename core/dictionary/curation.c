#include "core/dictionary/curation.h"

#include "core/memory.h"
#include "core/numbers.h"

#include <stdlib.h>
#include <string.h>

/* What happens to one label: it descends from a parent, or an edit touches it. */
struct step {
    int label;
    size_t order;
    const struct change *change; /* one of these two is NULL */
    const struct edit *edit;
};

static int by_label_and_order(const void *a, const void *b)
{
    const struct step *left = a;
    const struct step *right = b;
    if (left->label != right->label)
        return left->label < right->label ? -1 : 1;
    return (left->order > right->order) - (left->order < right->order);
}

/* Each label's parents come before its edits. The caller frees them. */
static struct step *list_steps(const struct edit *edits, size_t n_edits,
                               const struct change *changes, size_t n_changes, size_t *count)
{
    struct step *steps = NEW_ARRAY(struct step, n_changes + 3 * n_edits);
    size_t n = 0;
    for (size_t i = 0; i < n_changes; i++)
        if (changes[i].to_is_new && changes[i].from != NO_LABEL)
            steps[n++] = (struct step){.label = changes[i].to, .order = i, .change = &changes[i]};
    for (size_t i = 0; i < n_edits; i++) {
        const struct edit *edit = &edits[i];
        if (edit->call || edit->label == NO_LABEL)
            continue;
        steps[n++] = (struct step){.label = edit->label, .order = n_changes + i, .edit = edit};
        if (edit->action == ACTION_SPLIT)
            steps[n++] =
                (struct step){.label = edit->target + 1, .order = n_changes + i, .edit = edit};
        if (edit->action == ACTION_MERGE || edit->action == ACTION_SPLIT)
            steps[n++] = (struct step){.label = edit->target, .order = n_changes + i, .edit = edit};
    }
    qsort(steps, n, sizeof *steps, by_label_and_order);
    *count = n;
    return steps;
}

static int by_label(const void *label, const void *type)
{
    return compare_numbers(*(const int *)label, ((const struct type_curation *)type)->label);
}

/* NULL if nothing has touched the label. */
static struct type_curation *find(const struct curation *curation, int label)
{
    return curation->n_types ? bsearch(&label, curation->types, curation->n_types,
                                       sizeof *curation->types, by_label)
                             : NULL;
}

static struct type_curation own_curation(const struct curation *curation, int label)
{
    const struct type_curation *found = find(curation, label);
    return found ? *found : (struct type_curation){.label = label, .announced_as = label};
}

/* Where parents differ, a child takes the first name and merge, and is rejected only if all of
 * them were: real calls must not vanish because noise joined them. */
static void inherit(struct type_curation *type, const struct type_curation *parent, bool is_first)
{
    if (parent->pinned && !type->pinned) {
        type->pinned = true;
        type->announced_as = parent->announced_as;
    }
    if (!type->name[0])
        memcpy(type->name, parent->name, sizeof type->name);
    type->rejected = parent->rejected && (type->rejected || is_first);
}

/* The parts of a user's split count as the whole, but for the edit that made them. So undoing that
 * edit needs no new version. */
static void descend(struct type_curation *type, const struct curation *curation,
                    const struct change *change, bool is_first)
{
    struct type_curation parent =
        (change->is_users ? curation_of_type : own_curation)(curation, change->from);
    parent.pinned |= change->is_users;
    inherit(type, &parent, is_first);
}

static void apply_edit(struct type_curation *type, const struct edit *edit)
{
    if (edit->action == ACTION_SPLIT && edit->label != type->label) {
        type->announced_as = type->label;
        type->pinned = false;
        type->is_users_part = true;
    }
    type->pinned |= edit->action == ACTION_MERGE;
    if (edit->label != type->label)
        return;
    if (edit->action == ACTION_NAME)
        memcpy(type->name, edit->name, sizeof type->name);
    if (edit->action == ACTION_REJECT || edit->action == ACTION_ACCEPT)
        type->rejected = edit->action == ACTION_REJECT;
    if (edit->action == ACTION_MERGE)
        type->announced_as = edit->target;
}

/* Follows merges of merges to their end, and shortens the way for those that follow. A cycle, which
 * only a damaged list holds, is cut. */
static void resolve_merge_chains(struct curation *curation)
{
    for (size_t i = 0; i < curation->n_types; i++) {
        struct type_curation *end = &curation->types[i];
        int label = end->label;
        for (size_t hops = 0; end && end->announced_as != end->label && hops < curation->n_types;
             hops++) {
            label = end->announced_as;
            end = find(curation, label); /* NULL for a label that nothing has touched */
        }
        if (end)
            label = end->announced_as = end->label;
        for (struct type_curation *type = &curation->types[i], *next; type != end; type = next) {
            next = find(curation, type->announced_as);
            type->announced_as = label;
        }
    }
}

struct curation curation_derive(const struct edit *edits, size_t n_edits,
                                const struct change *changes, size_t n_changes)
{
    struct curation curation = {0};
    size_t capacity = 0;
    size_t n_steps;
    struct step *steps = list_steps(edits, n_edits, changes, n_changes, &n_steps);
    /* A child's label is always higher than its parents', so they are complete before it. */
    for (size_t first = 0, end = 0; first < n_steps; first = end) {
        struct type_curation type = own_curation(&curation, steps[first].label);
        for (; end < n_steps && steps[end].label == type.label; end++)

            if (steps[end].edit)
                apply_edit(&type, steps[end].edit);
            else
                descend(&type, &curation, steps[end].change, end == first);
        if (type.pinned || type.rejected || type.is_users_part || type.name[0]) {
            RESERVE(curation.types, capacity, curation.n_types + 1);
            curation.types[curation.n_types++] = type;
        }
    }
    free(steps);
    resolve_merge_chains(&curation);
    for (size_t i = 0; i < n_edits; i++)
        if (edits[i].action == ACTION_FREEZE || edits[i].action == ACTION_UNFREEZE)
            curation.frozen = edits[i].action == ACTION_FREEZE;
    return curation;
}

void curation_free(struct curation *curation)
{
    free(curation->types);
    *curation = (struct curation){0};
}

struct type_curation curation_of_type(const struct curation *curation, int label)
{
    return own_curation(curation, own_curation(curation, label).announced_as);
}

bool curation_tells_apart(const struct curation *curation, int label, int other_label)
{
    struct type_curation own = curation_of_type(curation, label);
    struct type_curation other = curation_of_type(curation, other_label);
    return own.name[0] && other.name[0] && strcmp(own.name, other.name) != 0;
}

bool curation_holds(const struct curation *curation, int label)
{
    return curation_of_type(curation, label).rejected ||
           own_curation(curation, label).is_users_part;
}
