#include "core/dictionary/curation.h"

#include "core/memory.h"

#include <stdlib.h>
#include <string.h>

struct lineage {
    const struct change *changes;
    size_t n_changes;
};

/* Where parents differ, a child takes the first name and merge, and is rejected only if all of
 * them were: real calls must not vanish because noise joined them. */
static void inherit(struct curation *curation, struct lineage lineage, int child)
{
    struct type_curation *type = &curation->types[child];
    *type = (struct type_curation){.announced_as = child};
    bool has_parent = false;
    for (size_t i = 0; i < lineage.n_changes; i++) {
        const struct change *change = &lineage.changes[i];
        if (change->to != child || !change->to_is_new || change->from == NO_LABEL)
            continue;
        const struct type_curation *parent = &curation->types[change->from];
        if (parent->pinned && !type->pinned) {
            type->pinned = true;
            type->announced_as = parent->announced_as;
        }
        if (!type->name[0])
            memcpy(type->name, parent->name, sizeof type->name);
        type->rejected = parent->rejected && (type->rejected || !has_parent);
        has_parent = true;
    }
}

static void apply_edit(struct type_curation *type, int label, const struct edit *edit)
{
    if (edit->action == ACTION_MERGE && edit->target == label)
        type->pinned = true;
    if (edit->label != label)
        return;
    if (edit->action == ACTION_NAME)
        memcpy(type->name, edit->name, sizeof type->name);
    if (edit->action == ACTION_REJECT || edit->action == ACTION_ACCEPT)
        type->rejected = edit->action == ACTION_REJECT;
    if (edit->action == ACTION_MERGE) {
        type->announced_as = edit->target;
        type->pinned = true;
    }
}

/* Follows merges of merges to their end. A cycle, which only a damaged list holds, is cut. */
static void resolve_merge_chains(struct curation *curation)
{
    struct type_curation *types = curation->types;
    for (int label = 1; label < curation->next_label; label++) {
        int end = label;
        for (int hops = 0; types[end].announced_as != end && hops < curation->next_label; hops++)
            end = types[end].announced_as;
        types[label].announced_as = types[end].announced_as = end;
    }
}

struct curation curation_derive(const struct edit *edits, size_t n_edits,
                                const struct change *changes, size_t n_changes, int next_label)
{
    struct curation curation = {.types = NEW_ARRAY(struct type_curation, (size_t)next_label),
                                .next_label = next_label,
                                .frozen = false};
    /* A child's label is always higher than its parents', so they are complete before it. */
    for (int label = 1; label < next_label; label++) {
        inherit(&curation, (struct lineage){changes, n_changes}, label);
        for (size_t i = 0; i < n_edits; i++)
            if (!edits[i].call)
                apply_edit(&curation.types[label], label, &edits[i]);
    }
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
