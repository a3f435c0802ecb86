#include "daemon/pipeline/lexicon.h"

#include "daemon/store/calls.h"
#include "daemon/system/clock.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

enum {
    MOST_NAMED_CALLS = 500,
};

struct lexicon {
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

static struct curation derive(const struct lexicon *lexicon, const struct dictionary *dictionary)
{
    const struct history *history = &lexicon->history;
    struct curation curation =
        curation_derive(history->edits, history->n_edits, history->changes, history->n_changes,
                        dictionary ? dictionary->next_label : 1);
    curation.frozen |= lexicon->identity.imported;
    return curation;
}

static bool names_call(const struct edit *edit)
{
    return edit->action == ACTION_NAME && edit->call;
}

static void add_named_call(struct lexicon *lexicon, const struct edit *edit,
                           const struct patch *patch)
{
    RESERVE(lexicon->named, lexicon->named_capacity, lexicon->n_named + 1);
    struct named_call *named = &lexicon->named[lexicon->n_named++];
    *named = (struct named_call){.call = edit->call, .patch = *patch};
    memcpy(named->name, edit->name, sizeof named->name);
    lexicon->named_generation++;
}

struct lexicon *lexicon_open(struct store *store, struct database *database,
                             const struct dictionary_identity *identity)
{
    struct lexicon *lexicon = NEW(struct lexicon);
    lexicon->identity = *identity;
    lexicon->store = store;
    pthread_mutex_init(&lexicon->change_lock, NULL);
    pthread_mutex_init(&lexicon->read_lock, NULL);
    lexicon->history = stored_history(database, identity->id);
    lexicon->newest = stored_dictionary(database, identity->id);
    lexicon->curation = derive(lexicon, lexicon->newest);
    for (size_t i = 0; i < lexicon->history.n_edits; i++) {
        const struct edit *edit = &lexicon->history.edits[i];
        struct patch patch = {.duration_ms = SLICE_MS};
        if (!names_call(edit))
            continue;
        free(stored_call_patch(database, edit->call, &patch));
        add_named_call(lexicon, edit, &patch);
    }
    return lexicon;
}

void lexicon_destroy(struct lexicon *lexicon)
{
    pthread_mutex_destroy(&lexicon->change_lock);
    pthread_mutex_destroy(&lexicon->read_lock);
    history_free(&lexicon->history);
    dictionary_release(lexicon->newest);
    curation_free(&lexicon->curation);
    free(lexicon->named);
    free(lexicon);
}

const struct dictionary_identity *lexicon_identity(const struct lexicon *lexicon)
{
    return &lexicon->identity;
}

struct dictionary *lexicon_newest(struct lexicon *lexicon)
{
    pthread_mutex_lock(&lexicon->read_lock);
    struct dictionary *newest = dictionary_retain(lexicon->newest);
    pthread_mutex_unlock(&lexicon->read_lock);
    return newest;
}

bool lexicon_is_frozen(struct lexicon *lexicon)
{
    pthread_mutex_lock(&lexicon->read_lock);
    bool frozen = lexicon->curation.frozen;
    pthread_mutex_unlock(&lexicon->read_lock);
    return frozen;
}

uint64_t lexicon_revision(const struct lexicon *lexicon)
{
    return lexicon->n_commits + 1;
}

struct labelling lexicon_label(struct lexicon *lexicon, const struct patch *patch)
{
    struct labelling labelling = {.dictionary = lexicon->identity.id};
    struct dictionary *newest = lexicon_newest(lexicon);
    if (!newest)
        return labelling;
    labelling.verdict = dictionary_label(newest, patch);
    labelling.learned_label = labelling.verdict.label;
    labelling.version = newest->version;
    dictionary_release(newest);
    /* A later curation still has a note for every earlier label. */
    pthread_mutex_lock(&lexicon->read_lock);
    const struct note *note = curation_note(&lexicon->curation, labelling.learned_label);
    labelling.verdict.label = note->announced_as;
    labelling.rejected = note->rejected;
    pthread_mutex_unlock(&lexicon->read_lock);
    return labelling;
}

/* Saves first, so that no call is stored with a label before that label is. */
static void commit(struct lexicon *lexicon, struct record *record, struct dictionary *newest,
                   struct curation curation)
{
    record_add_curation(record, lexicon->identity.id, &curation);
    store_save(lexicon->store, record);
    pthread_mutex_lock(&lexicon->read_lock);
    struct dictionary *older = lexicon->newest;
    struct curation older_curation = lexicon->curation;
    lexicon->newest = dictionary_retain(newest);
    lexicon->curation = curation;
    pthread_mutex_unlock(&lexicon->read_lock);
    lexicon->n_commits++;
    dictionary_release(older);
    curation_free(&older_curation);
}

bool lexicon_adopt(struct lexicon *lexicon, struct dictionary *dictionary,
                   const struct sample *sample)
{
    pthread_mutex_lock(&lexicon->change_lock);
    bool is_wanted = !sample || !lexicon->curation.frozen;
    if (is_wanted) {
        for (size_t i = 0; i < dictionary->n_changes; i++)
            history_add_change(&lexicon->history, dictionary->changes[i]);
        struct curation curation = derive(lexicon, dictionary);
        struct record *record = record_create(event_dictionary(dictionary, &curation, true));
        record_add_version(record, dictionary, lexicon->identity.preset, clock_wall_s());
        if (sample)
            record_add_sample(record, dictionary, sample);
        commit(lexicon, record, dictionary, curation);
    }
    pthread_mutex_unlock(&lexicon->change_lock);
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

static void take_file(struct lexicon *lexicon, const struct dictionary_file *file)
{
    struct history *history = &lexicon->history;
    history->n_edits = lexicon->n_named = 0;
    lexicon->named_generation++;
    for (size_t i = 0; i < file->n_edits; i++) {
        history_add_edit(history, file->edits[i]);
        history->edits[i].id = ++history->last_edit_id;
    }
    struct curation curation = derive(lexicon, file->dictionary);
    struct record *record = record_create(event_dictionary(file->dictionary, &curation, false));
    record_add_forgetting(record, lexicon->identity.id);
    record_add_version(record, file->dictionary, file->preset, clock_wall_s());
    for (size_t i = 0; i < history->n_edits; i++)
        record_add_edit(record, lexicon->identity.id, &history->edits[i], clock_wall_s());
    commit(lexicon, record, file->dictionary, curation);
}

bool lexicon_follow(struct lexicon *lexicon, const struct dictionary_file *file,
                    struct error *error)
{
    pthread_mutex_lock(&lexicon->change_lock);
    const struct dictionary *known = lexicon->newest;
    const struct dictionary *given = file->dictionary;
    bool is_older =
        known && (given->version < known->version || given->next_label < known->next_label);
    if (is_older)
        error_write(error, "version %d of %s is older than the %d in use", given->version,
                    given->id, known->version);
    else if (!known || given->version > known->version || !has_edits_of(&lexicon->history, file))
        take_file(lexicon, file);
    pthread_mutex_unlock(&lexicon->change_lock);
    return !is_older;
}

void lexicon_leave_to_hub(struct lexicon *lexicon)
{
    lexicon->is_hubs = true;
}

static bool check_owner(const struct lexicon *lexicon, struct refusal *refusal)
{
    return !lexicon->is_hubs ||
           refuse(refusal, "bad_edit", "%s is the hub's; edit it there", lexicon->identity.id);
}

/* Also turns a merged label into the one that it is announced as. */
static bool check_label(const struct lexicon *lexicon, int *label, struct refusal *refusal)
{
    if (*label >= lexicon->curation.next_label)
        return refuse(refusal, "unknown_label", "%s has no label %d", lexicon->identity.id, *label);
    if (*label != NO_LABEL)
        *label = lexicon->curation.notes[*label].announced_as;
    return true;
}

static bool check_edit(const struct lexicon *lexicon, struct edit *edit, struct refusal *refusal)
{
    if (!check_label(lexicon, &edit->label, refusal) ||
        !check_label(lexicon, &edit->target, refusal))
        return false;
    if (edit->action == ACTION_MERGE && edit->label == edit->target)
        return refuse(refusal, "bad_edit", "those labels are one type already");
    if (edit->action == ACTION_FREEZE && !lexicon->newest)
        return refuse(refusal, "bad_edit", "%s has no version to freeze yet", lexicon->identity.id);
    if (edit->action == ACTION_UNFREEZE && lexicon->identity.imported)
        return refuse(refusal, "bad_edit", "an imported dictionary is never learned further");
    if (names_call(edit) && (!edit->name[0] || lexicon->n_named == MOST_NAMED_CALLS))
        return refuse(refusal, "bad_edit", "up to %d calls can be given a name, which is not empty",
                      MOST_NAMED_CALLS);
    return true;
}

/* After the history has gained or lost the edit. */
static void commit_edit(struct lexicon *lexicon, const struct edit *edit, bool is_undone)
{
    struct dictionary *newest = lexicon->newest;
    struct curation curation = derive(lexicon, newest);
    struct record *record =
        record_create(newest && !edit->call ? event_dictionary(newest, &curation, false) : NULL);
    if (is_undone)
        record_add_undo(record, lexicon->identity.id, edit);
    else
        record_add_edit(record, lexicon->identity.id, edit, clock_wall_s());
    commit(lexicon, record, newest, curation);
}

bool lexicon_edit(struct lexicon *lexicon, struct edit edit, const struct patch *patch,
                  struct refusal *refusal)
{
    pthread_mutex_lock(&lexicon->change_lock);
    bool valid = check_owner(lexicon, refusal) && check_edit(lexicon, &edit, refusal);
    if (valid) {
        edit.id = ++lexicon->history.last_edit_id;
        history_add_edit(&lexicon->history, edit);
        if (names_call(&edit))
            add_named_call(lexicon, &edit, patch);
        commit_edit(lexicon, &edit, false);
    }
    pthread_mutex_unlock(&lexicon->change_lock);
    return valid;
}

bool lexicon_undo(struct lexicon *lexicon, struct edit *undone, struct refusal *refusal)
{
    if (!check_owner(lexicon, refusal))
        return false;
    pthread_mutex_lock(&lexicon->change_lock);
    bool has_edit = lexicon->history.n_edits;
    if (has_edit) {
        *undone = lexicon->history.edits[--lexicon->history.n_edits];
        if (names_call(undone)) {
            lexicon->n_named--;
            lexicon->named_generation++;
        }
        commit_edit(lexicon, undone, true);
    }
    pthread_mutex_unlock(&lexicon->change_lock);
    return has_edit || refuse(refusal, "bad_edit", "%s has no edit to undo", lexicon->identity.id);
}

struct message *lexicon_describe(struct lexicon *lexicon)
{
    pthread_mutex_lock(&lexicon->change_lock);
    struct message *event =
        lexicon->newest ? event_dictionary(lexicon->newest, &lexicon->curation, false) : NULL;
    pthread_mutex_unlock(&lexicon->change_lock);
    return event;
}

char *lexicon_export(struct lexicon *lexicon)
{
    pthread_mutex_lock(&lexicon->change_lock);
    char *text = lexicon->newest ? dictionary_file_write(lexicon->newest, lexicon->identity.preset,
                                                         &lexicon->curation)
                                 : NULL;
    pthread_mutex_unlock(&lexicon->change_lock);
    return text;
}

struct named_call *lexicon_named_calls(struct lexicon *lexicon, uint64_t *generation, size_t *count)
{
    if (*generation == lexicon->named_generation)
        return NULL;
    pthread_mutex_lock(&lexicon->change_lock);
    *generation = lexicon->named_generation;
    *count = lexicon->n_named;
    struct named_call *copy = memory_copy(lexicon->named, *count, sizeof *copy);
    pthread_mutex_unlock(&lexicon->change_lock);
    return copy;
}
