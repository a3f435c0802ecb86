#include "daemon/dictionary/live_dictionary.h"

#include "daemon/dictionary/examples.h"
#include "daemon/dictionary/live_state.h"
#include "daemon/store/training_sets.h"
#include "proto/dictionary_file.h"

#include <stdlib.h>
#include <string.h>

struct dictionary_snapshot *snapshot_create(const struct live_dictionary *live,
                                            struct dictionary *newest)
{
    const struct history *history = &live->history;
    struct dictionary_snapshot *snapshot = NEW(struct dictionary_snapshot);
    snapshot->references = 1;
    snapshot->newest = dictionary_retain(newest);
    snapshot->curation =
        curation_derive(history->edits, history->n_edits, history->changes, history->n_changes);
    snapshot->curation.frozen |= live->identity.imported;
    snapshot->naming =
        naming_create(newest, &snapshot->curation, live->examples.items, live->examples.n);
    return snapshot;
}

struct dictionary_snapshot *snapshot_take(struct live_dictionary *live)
{
    live->n_taking++;
    struct dictionary_snapshot *snapshot = live->snapshot;
    snapshot->references++;
    live->n_taking--;
    return snapshot;
}

void snapshot_release(struct dictionary_snapshot *snapshot)
{
    if (--snapshot->references)
        return;
    naming_free(&snapshot->naming);
    dictionary_release(snapshot->newest);
    curation_free(&snapshot->curation);
    free(snapshot);
}

static void raise_issued(struct live_dictionary *live, struct issued issued)
{
    live->issued.version = (int)fmax(live->issued.version, issued.version);
    live->issued.next_label = (int)fmax(live->issued.next_label, issued.next_label);
}

static void note_version(struct live_dictionary *live, const struct dictionary *version)
{
    if (version)
        raise_issued(live, (struct issued){version->version, version->next_label});
}

void live_dictionary_publish(struct live_dictionary *live, struct dictionary_snapshot *snapshot)
{
    struct dictionary_snapshot *older = atomic_exchange(&live->snapshot, snapshot);
    live->revision++;
    /* It is the writer that waits: a reader may have the old pointer, and no reference yet. */
    while (live->n_taking)
        thread_sleep(1e-4);
    snapshot_release(older);
}

void live_dictionary_commit(struct live_dictionary *live, struct transaction *transaction,
                            struct dictionary_snapshot *snapshot)
{
    note_version(live, snapshot->newest);
    transaction_add_curation(transaction, live->identity.id, &snapshot->curation, snapshot->newest);
    store_save(live->store, transaction);
    live_dictionary_publish(live, snapshot);
}

struct live_dictionary *live_dictionary_open(struct store *store, struct database *database,
                                             const struct dictionary_identity *identity)
{
    struct live_dictionary *live = NEW(struct live_dictionary);
    live->identity = *identity;
    live->store = store;
    live->revision = 1;
    pthread_mutex_init(&live->lock, NULL);
    struct dictionary *newest = NULL;
    if (database) {
        live->history = stored_history(database, identity->id);
        live->issued = stored_issued(database, identity->id);
        newest = stored_dictionary(database, identity->id);
    }
    note_version(live, newest);
    live->snapshot = snapshot_create(live, newest);
    dictionary_release(newest);
    if (database)
        live_dictionary_load_examples(live, database);
    return live;
}

void live_dictionary_destroy(struct live_dictionary *live)
{
    pthread_mutex_destroy(&live->lock);
    history_free(&live->history);
    snapshot_release(live->snapshot);
    free(live->examples.items);
    free(live->early.types);
    free(live);
}

const struct dictionary_identity *live_dictionary_identity(const struct live_dictionary *live)
{
    return &live->identity;
}

struct dictionary *live_dictionary_newest(struct live_dictionary *live)
{
    struct dictionary_snapshot *snapshot = snapshot_take(live);
    struct dictionary *newest = dictionary_retain(snapshot->newest);
    snapshot_release(snapshot);
    return newest;
}

bool live_dictionary_is_frozen(struct live_dictionary *live)
{
    struct dictionary_snapshot *snapshot = snapshot_take(live);
    bool is_frozen = snapshot->curation.frozen;
    snapshot_release(snapshot);
    return is_frozen;
}

bool live_dictionary_has_examples(struct live_dictionary *live)
{
    struct dictionary_snapshot *snapshot = snapshot_take(live);
    bool has_examples = snapshot->naming.examples.n;
    snapshot_release(snapshot);
    return has_examples;
}

uint64_t live_dictionary_revision(const struct live_dictionary *live)
{
    return live->revision;
}

static void apply_curation(const struct dictionary_snapshot *snapshot, struct labelling *labelling)
{
    struct type_curation type = curation_of_type(&snapshot->curation, labelling->match.label);
    labelling->learned_label = labelling->match.label;
    labelling->match.label = type.label;
    labelling->rejected = type.rejected;
    memcpy(labelling->name, type.name, sizeof labelling->name);
    labelling->version = snapshot->newest->version;
}

struct labelling live_dictionary_label(struct live_dictionary *live, const struct patch *patch,
                                       double time_s)
{
    /* The dates of an imported dictionary are those of another bird's life. */
    time_s = live->identity.imported ? 0 : time_s;
    struct labelling labelling = {0};
    memcpy(labelling.dictionary, live->identity.id, sizeof labelling.dictionary);
    struct dictionary_snapshot *snapshot = snapshot_take(live);
    if (snapshot->newest && snapshot->newest->grid_version == patch->grid_version) {
        const char *spread_name = naming_name(&snapshot->naming, patch, time_s, &labelling.match);
        if (spread_name)
            memcpy(labelling.spread_name, spread_name, sizeof labelling.spread_name);
        apply_curation(snapshot, &labelling);
    }
    snapshot_release(snapshot);
    return labelling;
}

struct labelling live_dictionary_label_as(struct live_dictionary *live, int learned_label)
{
    struct labelling labelling = {.match.similarity = NAN};
    memcpy(labelling.dictionary, live->identity.id, sizeof labelling.dictionary);
    struct dictionary_snapshot *snapshot = snapshot_take(live);
    if (snapshot->newest && dictionary_entry(snapshot->newest, learned_label)) {
        labelling.match.label = learned_label;
        apply_curation(snapshot, &labelling);
    }
    snapshot_release(snapshot);
    return labelling;
}

int live_dictionary_present_labels(struct live_dictionary *live, int *labels, size_t count)
{
    struct dictionary_snapshot *snapshot = snapshot_take(live);
    const struct dictionary *newest = snapshot->newest;
    int version = newest && newest->grid_version == GRID_VERSION ? newest->version : 0;
    size_t n_entries = version ? newest->n_entries : 0;
    int *listed = NEW_ARRAY(int, n_entries);
    for (size_t entry = 0; entry < n_entries; entry++)
        listed[entry] = curation_of_type(&snapshot->curation, newest->entries[entry].label).label;
    for (size_t i = 0; i < count; i++) {
        int label = curation_of_type(&snapshot->curation, labels[i]).label;
        labels[i] = NO_LABEL;
        for (size_t entry = 0; entry < n_entries; entry++)
            if (listed[entry] == label)
                labels[i] = label;
    }
    free(listed);
    snapshot_release(snapshot);
    return version;
}

cJSON *live_dictionary_describe(struct live_dictionary *live)
{
    struct dictionary_snapshot *snapshot = snapshot_take(live);
    cJSON *json = snapshot->newest ? dictionary_json(snapshot->newest, &snapshot->curation) : NULL;
    snapshot_release(snapshot);
    return json;
}

char *live_dictionary_export(struct live_dictionary *live, const struct export_extras *extras)
{
    struct dictionary_snapshot *snapshot = snapshot_take(live);
    char *text = snapshot->newest ? dictionary_file_write(snapshot->newest, live->identity.preset,
                                                          &snapshot->curation, extras)
                                  : NULL;
    snapshot_release(snapshot);
    return text;
}

void live_dictionary_commit_version(struct live_dictionary *live, struct dictionary *dictionary,
                                    const struct training_set *training_set,
                                    struct transaction *transaction)
{
    for (size_t i = 0; i < dictionary->n_changes; i++)
        history_add_change(&live->history, dictionary->changes[i]);
    struct dictionary_snapshot *snapshot = snapshot_create(live, dictionary);
    transaction_set_event(transaction,
                          saved_event_of_dictionary(dictionary, &snapshot->curation, true));
    transaction_add_version(transaction, dictionary, live->identity.preset,
                            clock_wall_s(store_clock(live->store)));
    if (training_set)
        transaction_add_training_set(transaction, dictionary, training_set);
    live_dictionary_commit(live, transaction, snapshot);
}

void live_dictionary_adopt(struct live_dictionary *live, struct dictionary *dictionary)
{
    pthread_mutex_lock(&live->lock);
    live_dictionary_commit_version(live, dictionary, NULL, transaction_create());
    pthread_mutex_unlock(&live->lock);
}

bool live_dictionary_learn(struct live_dictionary *live, struct training_set *training_set,
                           struct learning learning)
{
    struct dictionary_snapshot *snapshot = snapshot_take(live);
    learning.issued = live_dictionary_issued(live);
    learning.curation = &snapshot->curation;
    struct dictionary *next =
        dictionary_learn(live->identity.id, snapshot->newest, training_set, &learning);
    pthread_mutex_lock(&live->lock);
    bool is_current = live->snapshot == snapshot && !snapshot->curation.frozen &&
                      next->version > live->issued.version;
    if (is_current)
        live_dictionary_commit_version(live, next, training_set, transaction_create());
    pthread_mutex_unlock(&live->lock);
    dictionary_release(next);
    snapshot_release(snapshot);
    return is_current;
}

struct issued live_dictionary_issued(struct live_dictionary *live)
{
    pthread_mutex_lock(&live->lock);
    struct issued issued = live->issued;
    pthread_mutex_unlock(&live->lock);
    return issued;
}

static void issue_again(struct live_dictionary *live, const struct dictionary *newest)
{
    /* Copied by way of its file, which leaves out its changes. */
    char *text = dictionary_file_write(newest, live->identity.preset, NULL, NULL);
    struct dictionary_file file;
    if (dictionary_file_read(text, &file, &(struct error){0})) {
        file.dictionary->version = live->issued.version + 1;
        file.dictionary->next_label = live->issued.next_label;
        live_dictionary_commit_version(live, file.dictionary, NULL, transaction_create());
    }
    dictionary_file_free(&file);
    free(text);
}

bool live_dictionary_skip(struct live_dictionary *live, struct issued issued)
{
    pthread_mutex_lock(&live->lock);
    bool is_news =
        issued.version > live->issued.version || issued.next_label > live->issued.next_label;
    raise_issued(live, issued);
    if (is_news && live->snapshot->newest)
        issue_again(live, live->snapshot->newest);
    pthread_mutex_unlock(&live->lock);
    return is_news;
}
