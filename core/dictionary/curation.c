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
    struct type_note *note = &curation->notes[child];
    *note = (struct type_note){.announced_as = child};
    bool has_parent = false;
    for (size_t i = 0; i < lineage.n_changes; i++) {
        const struct change *change = &lineage.changes[i];
        if (change->to != child || !change->to_is_new || change->from == NO_LABEL)
            continue;
        const struct type_note *parent = &curation->notes[change->from];
        if (parent->pinned && !note->pinned) {
            note->pinned = true;
            note->announced_as = parent->announced_as;
        }
        if (!note->name[0])
            memcpy(note->name, parent->name, sizeof note->name);
        note->rejected = parent->rejected && (note->rejected || !has_parent);
        has_parent = true;
    }
}

static void apply_edit(struct type_note *note, int label, const struct edit *edit)
{
    if (edit->action == ACTION_MERGE && edit->target == label)
        note->pinned = true;
    if (edit->label != label)
        return;
    if (edit->action == ACTION_NAME)
        memcpy(note->name, edit->name, sizeof note->name);
    if (edit->action == ACTION_REJECT || edit->action == ACTION_ACCEPT)
        note->rejected = edit->action == ACTION_REJECT;
    if (edit->action == ACTION_MERGE) {
        note->announced_as = edit->target;
        note->pinned = true;
    }
}

/* Follows merges of merges to their end. A cycle, which only a damaged list holds, is cut. */
static void resolve_merge_chains(struct curation *curation)
{
    struct type_note *notes = curation->notes;
    for (int label = 1; label < curation->next_label; label++) {
        int end = label;
        for (int hops = 0; notes[end].announced_as != end && hops < curation->next_label; hops++)
            end = notes[end].announced_as;
        notes[label].announced_as = notes[end].announced_as = end;
    }
}

struct curation curation_derive(const struct edit *edits, size_t n_edits,
                                const struct change *changes, size_t n_changes, int next_label)
{
    struct curation curation = {.notes = NEW_ARRAY(struct type_note, (size_t)next_label),
                                .next_label = next_label,
                                .frozen = false};
    /* A child's label is always higher than its parents', so they are complete before it. */
    for (int label = 1; label < next_label; label++) {
        inherit(&curation, (struct lineage){changes, n_changes}, label);
        for (size_t i = 0; i < n_edits; i++)
            if (!edits[i].call)
                apply_edit(&curation.notes[label], label, &edits[i]);
    }
    resolve_merge_chains(&curation);
    for (size_t i = 0; i < n_edits; i++)
        if (edits[i].action == ACTION_FREEZE || edits[i].action == ACTION_UNFREEZE)
            curation.frozen = edits[i].action == ACTION_FREEZE;
    return curation;
}

void curation_free(struct curation *curation)
{
    free(curation->notes);
    *curation = (struct curation){0};
}
