#include "daemon/dictionary/edits.h"

#include "core/dictionary/splitting.h"
#include "daemon/dictionary/live_state.h"

#include <stdio.h>

static bool check_owner(const struct live_dictionary *live, struct refusal *refusal)
{
    return !live->is_hubs ||
           refuse(refusal, "bad_edit", "%s is the hub's; edit it there", live->identity.id);
}

static struct type_curation type_of(const struct live_dictionary *live, int label)
{
    return curation_of_type(&live->snapshot->curation, label);
}

static bool check_label(const struct live_dictionary *live, int *label, struct refusal *refusal)
{
    if (*label != NO_LABEL && *label >= live->issued.next_label)
        return refuse(refusal, "unknown_label", "%s has no label %d", live->identity.id, *label);
    *label = type_of(live, *label).label;
    return true;
}

bool live_dictionary_check_label(struct live_dictionary *live, int *label, struct refusal *refusal)
{
    pthread_mutex_lock(&live->lock);
    bool valid = check_label(live, label, refusal);
    pthread_mutex_unlock(&live->lock);
    return valid;
}

static bool check_edit(const struct live_dictionary *live, struct edit *edit,
                       struct refusal *refusal)
{
    if (!check_label(live, &edit->label, refusal) || !check_label(live, &edit->target, refusal))
        return false;
    if (edit->action == ACTION_MERGE && edit->label == edit->target)
        return refuse(refusal, "bad_edit", "those labels are one type already");
    if (edit->action == ACTION_FREEZE && !live->snapshot->newest)
        return refuse(refusal, "bad_edit", "%s has no version to freeze yet", live->identity.id);
    if (edit->action == ACTION_UNFREEZE && live->identity.imported)
        return refuse(refusal, "bad_edit", "an imported dictionary is never learned further");
    return true;
}

/* Adds the change and its edits to the history, and to the transaction. */
static void add_change(struct live_dictionary *live, struct user_change change, const char *author,
                       const struct edit *edits, size_t n_edits, struct transaction *transaction)
{
    change.id = store_new_change(live->store);
    memcpy(change.dictionary, live->identity.id, sizeof change.dictionary);
    transaction_add_change(transaction, &change, author, clock_wall_s(store_clock(live->store)));
    for (size_t i = 0; i < n_edits; i++) {
        struct edit edit = edits[i];
        edit.id = change.id;
        history_add_edit(&live->history, edit);
        transaction_add_edit(transaction, live->identity.id, &edit);
    }
}

static struct user_change change_of(const struct edit *edit)
{
    struct user_change change = {.label = edit->label, .target = edit->target};
    snprintf(change.action, sizeof change.action, "%s", action_names[edit->action]);
    memcpy(change.name, edit->name, sizeof change.name);
    return change;
}

/* After the history has changed. Takes over the transaction. */
static void commit_edits(struct live_dictionary *live, struct transaction *transaction)
{
    struct dictionary_snapshot *snapshot = snapshot_create(live, live->snapshot->newest);
    if (snapshot->newest)
        transaction_set_event(
            transaction, saved_event_of_dictionary(snapshot->newest, &snapshot->curation, false));
    live_dictionary_commit(live, transaction, snapshot);
}

/* A type without a name takes that of one that is merged into it, as part of the same change. */
static void make_edit(struct live_dictionary *live, const struct edit *edit, const char *author)
{
    struct edit edits[] = {*edit, {.action = ACTION_NAME, .label = edit->target}};
    struct type_curation merged = type_of(live, edit->label);
    memcpy(edits[1].name, merged.name, sizeof merged.name);
    bool passes_name =
        edit->action == ACTION_MERGE && merged.name[0] && !type_of(live, edit->target).name[0];
    struct transaction *transaction = transaction_create();
    add_change(live, change_of(edit), author, edits, 1 + passes_name, transaction);
    commit_edits(live, transaction);
}

bool live_dictionary_edit(struct live_dictionary *live, struct edit edit, const char *author,
                          struct refusal *refusal)
{
    pthread_mutex_lock(&live->lock);
    bool valid = check_owner(live, refusal) && check_edit(live, &edit, refusal);
    if (valid)
        make_edit(live, &edit, author);
    pthread_mutex_unlock(&live->lock);
    return valid;
}

static bool split(struct live_dictionary *live, int label, struct training_set *training_set,
                  struct learning learning, const char *author, struct refusal *refusal)
{
    const struct dictionary *newest = live->snapshot->newest;
    if (live->identity.imported)
        return refuse(
            refusal, "bad_edit",
            "an imported dictionary keeps its types; split this one where it was learned");
    bool is_current = false;
    for (size_t i = 0; newest && i < newest->n_entries; i++)
        is_current |= type_of(live, newest->entries[i].label).label == label;
    if (!is_current)
        return refuse(refusal, "bad_edit",
                      "label %d has ended; `squeakd dictionary` lists those in use", label);
    learning.issued = live->issued;
    learning.curation = &live->snapshot->curation;
    struct dictionary *next = dictionary_split(newest, label, training_set, &learning);
    if (!next)
        return refuse(refusal, "bad_edit", "type %d has too few different calls to split", label);

    struct edit edit = {
        .action = ACTION_SPLIT, .label = label, .target = learning.issued.next_label};
    struct transaction *transaction = transaction_create();
    add_change(live, change_of(&edit), author, &edit, 1, transaction);
    live_dictionary_commit_version(live, next, training_set, transaction);
    dictionary_release(next);
    return true;
}

struct dictionary *live_dictionary_split(struct live_dictionary *live, int label,
                                         struct training_set *training_set,
                                         struct learning learning, const char *author,
                                         struct refusal *refusal)
{
    pthread_mutex_lock(&live->lock);
    bool is_split = check_owner(live, refusal) && check_label(live, &label, refusal) &&
                    split(live, label, training_set, learning, author, refusal);
    struct dictionary *next = is_split ? dictionary_retain(live->snapshot->newest) : NULL;
    pthread_mutex_unlock(&live->lock);
    return next;
}

bool live_dictionary_reverse(struct live_dictionary *live, struct database *database,
                             struct user_change change, const char *author, struct refusal *refusal)
{
    struct history own = {0};
    if (change.is_undone)
        stored_edits_of(database, change.id, &own);
    bool valid = check_owner(live, refusal) && !database_check(database, &refusal->error);
    if (valid) {
        change.is_undone = !change.is_undone;
        struct transaction *transaction = transaction_create();
        transaction_reverse_change(transaction, &change, author);
        pthread_mutex_lock(&live->lock);
        history_remove_edits(&live->history, change.id);
        for (size_t i = 0; i < own.n_edits; i++)
            history_add_edit(&live->history, own.edits[i]);
        commit_edits(live, transaction);
        pthread_mutex_unlock(&live->lock);
    }
    history_free(&own);
    return valid;
}

void live_dictionary_add_fixed_edits(struct live_dictionary *live, const char *action,
                                     const struct edit *edits, size_t n_edits,
                                     struct transaction *transaction)
{
    struct user_change change = {.is_fixed = true};
    snprintf(change.action, sizeof change.action, "%s", action);
    if (n_edits)
        add_change(live, change, NULL, edits, n_edits, transaction);
}

void live_dictionary_save_edits(struct live_dictionary *live)
{
    pthread_mutex_lock(&live->lock);
    commit_edits(live, transaction_create());
    pthread_mutex_unlock(&live->lock);
}

void live_dictionary_take_edits(struct live_dictionary *live, const char *action,
                                const struct edit *edits, size_t n_edits)
{
    if (!n_edits)
        return;
    struct transaction *transaction = transaction_create();
    pthread_mutex_lock(&live->lock);
    live_dictionary_add_fixed_edits(live, action, edits, n_edits, transaction);
    commit_edits(live, transaction);
    pthread_mutex_unlock(&live->lock);
}
