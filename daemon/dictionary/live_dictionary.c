#include "daemon/dictionary/live_dictionary.h"

#include "daemon/store/calls.h"
#include "daemon/system/clock.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

enum {
    MAX_NAMED_CALLS = 500,
};

struct live_dictionary {
    struct dictionary_identity identity;
    struct store *store;
    atomic_bool is_hubs;
    _Atomic uint64_t n_commits;

    /* Held through a whole change, so that changes are saved in the order they are made. */
    pthread_mutex_t change_lock;
    struct history history;
    struct named_call *named; /* one for each standing edit that names a call, in order */
    size_t n_named, named_capacity;
    _Atomic uint64_t named_generation;

    /* Written under both locks. Labelling takes only this one, which is held but briefly. */
    pthread_mutex_t read_lock;
    struct dictionary *newest;
    struct curation curation;
};

static struct curation derive(const struct live_dictionary *live,
                              const struct dictionary *dictionary)
{
    const struct history *history = &live->history;
    struct curation curation =
        curation_derive(history->edits, history->n_edits, history->changes, history->n_changes,
                        dictionary ? dictionary->next_label : 1);
    curation.frozen |= live->identity.imported;
    return curation;
}

static bool names_call(const struct edit *edit)
{
    return edit->action == ACTION_NAME && edit->call;
}

static void add_named_call(struct live_dictionary *live, const struct edit *edit,
                           const struct patch *patch)
{
    RESERVE(live->named, live->named_capacity, live->n_named + 1);
    struct named_call *named = &live->named[live->n_named++];
    *named = (struct named_call){.call = edit->call, .patch = *patch};
    memcpy(named->name, edit->name, sizeof named->name);
    live->named_generation++;
}

struct live_dictionary *live_dictionary_open(struct store *store, struct database *database,
                                             const struct dictionary_identity *identity)
{
    struct live_dictionary *live = NEW(struct live_dictionary);
    live->identity = *identity;
    live->store = store;
    pthread_mutex_init(&live->change_lock, NULL);
    pthread_mutex_init(&live->read_lock, NULL);
    live->history = stored_history(database, identity->id);
    live->newest = stored_dictionary(database, identity->id);
    live->curation = derive(live, live->newest);
    for (size_t i = 0; i < live->history.n_edits; i++) {
        const struct edit *edit = &live->history.edits[i];
        struct patch patch = {.duration_ms = SLICE_MS, .grid_version = GRID_VERSION};
        if (!names_call(edit))
            continue;
        free(stored_call_patch(database, edit->call, &patch));
        add_named_call(live, edit, &patch);
    }
    return live;
}

void live_dictionary_destroy(struct live_dictionary *live)
{
    pthread_mutex_destroy(&live->change_lock);
    pthread_mutex_destroy(&live->read_lock);
    history_free(&live->history);
    dictionary_release(live->newest);
    curation_free(&live->curation);
    free(live->named);
    free(live);
}

const struct dictionary_identity *live_dictionary_identity(const struct live_dictionary *live)
{
    return &live->identity;
}

struct dictionary *live_dictionary_newest(struct live_dictionary *live)
{
    pthread_mutex_lock(&live->read_lock);
    struct dictionary *newest = dictionary_retain(live->newest);
    pthread_mutex_unlock(&live->read_lock);
    return newest;
}

bool live_dictionary_is_frozen(struct live_dictionary *live)
{
    pthread_mutex_lock(&live->read_lock);
    bool frozen = live->curation.frozen;
    pthread_mutex_unlock(&live->read_lock);
    return frozen;
}

uint64_t live_dictionary_revision(const struct live_dictionary *live)
{
    return live->n_commits + 1;
}

struct labelling live_dictionary_label(struct live_dictionary *live, const struct patch *patch)
{
    struct labelling labelling = {.dictionary = live->identity.id};
    struct dictionary *newest = live_dictionary_newest(live);
    if (!newest)
        return labelling;
    labelling.verdict = dictionary_label(newest, patch);
    labelling.learned_label = labelling.verdict.label;
    labelling.version = newest->version;
    dictionary_release(newest);
    /* A later curation still has a note for every earlier label. */
    pthread_mutex_lock(&live->read_lock);
    const struct type_note *note = curation_note(&live->curation, labelling.learned_label);
    labelling.verdict.label = note->announced_as;
    labelling.rejected = note->rejected;
    pthread_mutex_unlock(&live->read_lock);
    return labelling;
}

/* Saves first, so that no call is stored with a label before that label is. */
static void commit(struct live_dictionary *live, struct transaction *transaction,
                   struct dictionary *newest, struct curation curation)
{
    transaction_add_curation(transaction, live->identity.id, &curation);
    store_save(live->store, transaction);
    pthread_mutex_lock(&live->read_lock);
    struct dictionary *older = live->newest;
    struct curation older_curation = live->curation;
    live->newest = dictionary_retain(newest);
    live->curation = curation;
    pthread_mutex_unlock(&live->read_lock);
    live->n_commits++;
    dictionary_release(older);
    curation_free(&older_curation);
}

bool live_dictionary_adopt(struct live_dictionary *live, struct dictionary *dictionary,
                           const struct training_set *training_set)
{
    pthread_mutex_lock(&live->change_lock);
    bool is_wanted = !training_set || !live->curation.frozen;
    if (is_wanted) {
        for (size_t i = 0; i < dictionary->n_changes; i++)
            history_add_change(&live->history, dictionary->changes[i]);
        struct curation curation = derive(live, dictionary);
        struct transaction *transaction =
            transaction_create(event_dictionary(dictionary, &curation, true));
        transaction_add_version(transaction, dictionary, live->identity.preset,
                                clock_wall_s(system_clock));
        if (training_set)
            transaction_add_training_set(transaction, dictionary, training_set);
        commit(live, transaction, dictionary, curation);
    }
    pthread_mutex_unlock(&live->change_lock);
    return is_wanted;
}

static bool has_edits_of(const struct history *history, const struct dictionary_file *file)
{
    bool is_same = history->n_edits == file->n_edits;
    for (size_t i = 0; is_same && i < file->n_edits; i++) {
        const struct edit *own = &history->edits[i];
        const struct edit *given = &file->edits[i];
        is_same = own->action == given->action && own->label == given->label &&
                  own->target == given->target && strcmp(own->name, given->name) == 0;
    }
    return is_same;
}

static void take_file(struct live_dictionary *live, const struct dictionary_file *file)
{
    struct history *history = &live->history;
    history->n_edits = live->n_named = 0;
    live->named_generation++;
    for (size_t i = 0; i < file->n_edits; i++) {
        history_add_edit(history, file->edits[i]);
        history->edits[i].id = ++history->last_edit_id;
    }
    struct curation curation = derive(live, file->dictionary);
    struct transaction *transaction =
        transaction_create(event_dictionary(file->dictionary, &curation, false));
    transaction_add_forgetting(transaction, live->identity.id);
    transaction_add_version(transaction, file->dictionary, file->preset,
                            clock_wall_s(system_clock));
    for (size_t i = 0; i < history->n_edits; i++)
        transaction_add_edit(transaction, live->identity.id, &history->edits[i],
                             clock_wall_s(system_clock));
    commit(live, transaction, file->dictionary, curation);
}

bool live_dictionary_follow(struct live_dictionary *live, const struct dictionary_file *file,
                            struct error *error)
{
    pthread_mutex_lock(&live->change_lock);
    const struct dictionary *known = live->newest;
    const struct dictionary *given = file->dictionary;
    bool is_older =
        known && (given->version < known->version || given->next_label < known->next_label);
    if (is_older)
        error_write(error, "version %d of %s is older than the %d in use", given->version,
                    given->id, known->version);
    else if (!known || given->version > known->version || !has_edits_of(&live->history, file))
        take_file(live, file);
    pthread_mutex_unlock(&live->change_lock);
    return !is_older;
}

void live_dictionary_leave_to_hub(struct live_dictionary *live)
{
    live->is_hubs = true;
}

static bool check_owner(const struct live_dictionary *live, struct refusal *refusal)
{
    return !live->is_hubs ||
           refuse(refusal, "bad_edit", "%s is the hub's; edit it there", live->identity.id);
}

/* Also turns a merged label into the one that it is announced as. */
static bool check_label(const struct live_dictionary *live, int *label, struct refusal *refusal)
{
    if (*label >= live->curation.next_label)
        return refuse(refusal, "unknown_label", "%s has no label %d", live->identity.id, *label);
    if (*label != NO_LABEL)
        *label = live->curation.notes[*label].announced_as;
    return true;
}

static bool check_edit(const struct live_dictionary *live, struct edit *edit,
                       struct refusal *refusal)
{
    if (!check_label(live, &edit->label, refusal) || !check_label(live, &edit->target, refusal))
        return false;
    if (edit->action == ACTION_MERGE && edit->label == edit->target)
        return refuse(refusal, "bad_edit", "those labels are one type already");
    if (edit->action == ACTION_FREEZE && !live->newest)
        return refuse(refusal, "bad_edit", "%s has no version to freeze yet", live->identity.id);
    if (edit->action == ACTION_UNFREEZE && live->identity.imported)
        return refuse(refusal, "bad_edit", "an imported dictionary is never learned further");
    if (names_call(edit) && (!edit->name[0] || live->n_named == MAX_NAMED_CALLS))
        return refuse(refusal, "bad_edit", "up to %d calls can be given a name, which is not empty",
                      MAX_NAMED_CALLS);
    return true;
}

/* After the history has gained or lost the edit. */
static void commit_edit(struct live_dictionary *live, const struct edit *edit, bool is_undone)
{
    struct dictionary *newest = live->newest;
    struct curation curation = derive(live, newest);
    struct transaction *transaction = transaction_create(
        newest && !edit->call ? event_dictionary(newest, &curation, false) : NULL);
    if (is_undone)
        transaction_add_undo(transaction, live->identity.id, edit);
    else
        transaction_add_edit(transaction, live->identity.id, edit, clock_wall_s(system_clock));
    commit(live, transaction, newest, curation);
}

bool live_dictionary_edit(struct live_dictionary *live, struct edit edit, const struct patch *patch,
                          struct refusal *refusal)
{
    pthread_mutex_lock(&live->change_lock);
    bool valid = check_owner(live, refusal) && check_edit(live, &edit, refusal);
    if (valid) {
        edit.id = ++live->history.last_edit_id;
        history_add_edit(&live->history, edit);
        if (names_call(&edit))
            add_named_call(live, &edit, patch);
        commit_edit(live, &edit, false);
    }
    pthread_mutex_unlock(&live->change_lock);
    return valid;
}

bool live_dictionary_undo(struct live_dictionary *live, struct edit *undone,
                          struct refusal *refusal)
{
    if (!check_owner(live, refusal))
        return false;
    pthread_mutex_lock(&live->change_lock);
    bool has_edit = live->history.n_edits;
    if (has_edit) {
        *undone = live->history.edits[--live->history.n_edits];
        if (names_call(undone)) {
            live->n_named--;
            live->named_generation++;
        }
        commit_edit(live, undone, true);
    }
    pthread_mutex_unlock(&live->change_lock);
    return has_edit || refuse(refusal, "bad_edit", "%s has no edit to undo", live->identity.id);
}

struct message *live_dictionary_describe(struct live_dictionary *live)
{
    pthread_mutex_lock(&live->change_lock);
    struct message *event =
        live->newest ? event_dictionary(live->newest, &live->curation, false) : NULL;
    pthread_mutex_unlock(&live->change_lock);
    return event;
}

char *live_dictionary_export(struct live_dictionary *live)
{
    pthread_mutex_lock(&live->change_lock);
    char *text = live->newest
                     ? dictionary_file_write(live->newest, live->identity.preset, &live->curation)
                     : NULL;
    pthread_mutex_unlock(&live->change_lock);
    return text;
}

struct named_call *live_dictionary_named_calls(struct live_dictionary *live, uint64_t *generation,
                                               size_t *count)
{
    if (*generation == live->named_generation)
        return NULL;
    pthread_mutex_lock(&live->change_lock);
    *generation = live->named_generation;
    *count = live->n_named;
    struct named_call *copy = memory_copy(live->named, *count, sizeof *copy);
    pthread_mutex_unlock(&live->change_lock);
    return copy;
}
