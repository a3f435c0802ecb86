#include "daemon/dictionary/edits.h"

#include "core/dictionary/splitting.h"
#include "daemon/dictionary/live_state.h"

#include <assert.h>

enum {
    MAX_NAMED_CALLS = 500,
};

static bool check_owner(const struct live_dictionary *live, struct refusal *refusal)
{
    return !live->is_hubs ||
           refuse(refusal, "bad_edit", "%s is the hub's; edit it there", live->identity.id);
}

/* Also turns a merged label into the one that it is announced as. */
static bool check_label(const struct live_dictionary *live, int *label, struct refusal *refusal)
{
    if (*label != NO_LABEL && *label >= live->issued.next_label)
        return refuse(refusal, "unknown_label", "%s has no label %d", live->identity.id, *label);
    *label = curation_of_type(&live->snapshot->curation, *label).label;
    return true;
}

static bool check_edit(const struct live_dictionary *live, struct edit *edit,
                       struct refusal *refusal)
{
    if (edit->action == ACTION_SPLIT) /* one that is redone, whose parts exist */
        return true;
    if (!check_label(live, &edit->label, refusal) || !check_label(live, &edit->target, refusal))
        return false;
    if (edit->action == ACTION_MERGE && edit->label == edit->target)
        return refuse(refusal, "bad_edit", "those labels are one type already");
    if (edit->action == ACTION_FREEZE && !live->snapshot->newest)
        return refuse(refusal, "bad_edit", "%s has no version to freeze yet", live->identity.id);
    if (edit->action == ACTION_UNFREEZE && live->identity.imported)
        return refuse(refusal, "bad_edit", "an imported dictionary is never learned further");
    if (edit_names_call(edit) && (!edit->name[0] || live->n_named == MAX_NAMED_CALLS))
        return refuse(refusal, "bad_edit", "up to %d calls can be given a name, which is not empty",
                      MAX_NAMED_CALLS);
    return true;
}

/* After the history has gained or lost the edit. */
static void commit_edit(struct live_dictionary *live, const struct edit *edit, bool is_undone)
{
    struct dictionary_snapshot *snapshot = snapshot_create(live, live->snapshot->newest);
    struct transaction *transaction = transaction_create();
    if (snapshot->newest && !edit->call)
        transaction_set_event(
            transaction, saved_event_of_dictionary(snapshot->newest, &snapshot->curation, false));
    if (is_undone)
        transaction_add_undo(transaction, live->identity.id, edit);
    else
        transaction_add_edit(transaction, live->identity.id, edit,
                             clock_wall_s(store_clock(live->store)));
    live_dictionary_commit(live, transaction, snapshot);
}

bool live_dictionary_edit(struct live_dictionary *live, struct edit edit, const struct patch *patch,
                          struct refusal *refusal)
{
    assert(patch || !edit.call);
    pthread_mutex_lock(&live->lock);
    bool valid = check_owner(live, refusal) && check_edit(live, &edit, refusal);
    if (valid) {
        edit.id = ++live->history.last_edit_id;
        history_add_edit(&live->history, edit);
        if (edit_names_call(&edit))
            live_dictionary_add_named_call(live, &edit, patch);
        commit_edit(live, &edit, false);
    }
    pthread_mutex_unlock(&live->lock);
    return valid;
}

static bool split(struct live_dictionary *live, int label, struct training_set *training_set,
                  struct learning learning, struct refusal *refusal)
{
    const struct dictionary *newest = live->snapshot->newest;
    if (live->identity.imported)
        return refuse(
            refusal, "bad_edit",
            "an imported dictionary keeps its types; split this one where it was learned");
    bool is_current = false;
    for (size_t i = 0; newest && i < newest->n_entries; i++)
        is_current |=
            curation_of_type(&live->snapshot->curation, newest->entries[i].label).label == label;
    if (!is_current)
        return refuse(refusal, "bad_edit",
                      "label %d has ended; `squeakd dictionary` lists those in use", label);
    learning.issued = live->issued;
    learning.curation = &live->snapshot->curation;
    struct dictionary *next = dictionary_split(newest, label, training_set, &learning);
    if (!next)
        return refuse(refusal, "bad_edit", "type %d has too few different calls to split", label);
    struct edit edit = {.id = ++live->history.last_edit_id,
                        .action = ACTION_SPLIT,
                        .label = label,
                        .target = learning.issued.next_label};
    history_add_edit(&live->history, edit);
    struct transaction *transaction = transaction_create();
    transaction_add_edit(transaction, live->identity.id, &edit,
                         clock_wall_s(store_clock(live->store)));
    live_dictionary_commit_version(live, next, training_set, transaction);
    dictionary_release(next);
    return true;
}

struct dictionary *live_dictionary_split(struct live_dictionary *live, int *label,
                                         struct training_set *training_set,
                                         struct learning learning, struct refusal *refusal)
{
    pthread_mutex_lock(&live->lock);
    bool is_split = check_owner(live, refusal) && check_label(live, label, refusal) &&
                    split(live, *label, training_set, learning, refusal);
    struct dictionary *next = is_split ? dictionary_retain(live->snapshot->newest) : NULL;
    pthread_mutex_unlock(&live->lock);
    return next;
}

void live_dictionary_add_file_edits(struct live_dictionary *live,
                                    const struct dictionary_file *file,
                                    struct transaction *transaction)
{
    double time_s = clock_wall_s(store_clock(live->store));
    for (size_t i = 0; i < file->n_edits; i++) {
        struct edit edit = file->edits[i];
        edit.id = ++live->history.last_edit_id;
        history_add_edit(&live->history, edit);
        transaction_add_edit(transaction, live->identity.id, &edit, time_s);
    }
}

void live_dictionary_take_edits(struct live_dictionary *live, const struct dictionary_file *file)
{
    if (!file->n_edits)
        return;
    pthread_mutex_lock(&live->lock);
    struct transaction *transaction = transaction_create();
    live_dictionary_add_file_edits(live, file, transaction);
    struct dictionary_snapshot *snapshot = snapshot_create(live, live->snapshot->newest);
    transaction_set_event(transaction,
                          saved_event_of_dictionary(snapshot->newest, &snapshot->curation, false));
    live_dictionary_commit(live, transaction, snapshot);
    pthread_mutex_unlock(&live->lock);
}

bool live_dictionary_undo(struct live_dictionary *live, struct edit *undone,
                          struct refusal *refusal)
{
    if (!check_owner(live, refusal))
        return false;
    pthread_mutex_lock(&live->lock);
    bool has_edit = live->history.n_edits;
    if (has_edit) {
        *undone = live->history.edits[--live->history.n_edits];
        if (edit_names_call(undone)) {
            live->n_named--;
            live->named_generation++;
        }
        commit_edit(live, undone, true);
    }
    pthread_mutex_unlock(&live->lock);
    return has_edit || refuse(refusal, "bad_edit", "%s has no edit to undo", live->identity.id);
}

struct named_call *live_dictionary_named_calls(struct live_dictionary *live, uint64_t *generation,
                                               size_t *count)
{
    if (*generation == live->named_generation)
        return NULL;
    pthread_mutex_lock(&live->lock);
    *generation = live->named_generation;
    struct named_call *usable = NEW_ARRAY(struct named_call, live->n_named);
    *count = 0;
    for (size_t i = 0; i < live->n_named; i++)
        if (live->named[i].patch.grid_version == GRID_VERSION)
            usable[(*count)++] = live->named[i];
    pthread_mutex_unlock(&live->lock);
    return usable;
}
