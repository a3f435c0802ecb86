#include "daemon/engine/call_path.h"

#include "core/numbers.h"
#include "daemon/dictionary/import.h"
#include "daemon/store/calls.h"
#include "daemon/store/recordings.h"
#include "daemon/system/log.h"

#include <assert.h>
#include <stdlib.h>

static void classify(const struct call_path *path, struct found_call *call)
{
    struct live_dictionary *live = call_path_dictionary(path);
    /* Another host's call that was cut short comes with its label, which a hub cannot better. */
    bool has_label = call->row.measures.cut_short && call->row.labelling.match.label != NO_LABEL;
    if (live && !has_label)
        call->row.labelling = call->row.measures.cut_short
                                  ? live_dictionary_label_as(live, call->early_label)
                                  : live_dictionary_label(live, call->patch, 0);
}

/* The store publishes the event once the call is safe, or as unsaved if the disk is slow. */
static void queue_for_store(const struct call_path *path, struct found_call *call)
{
    transaction_set_event(call->transaction, saved_event_of_call(&call->row));
    transaction_add_call(call->transaction, &call->row, call->patch);
    call->is_kept = store_offer(path->engine->store, call->transaction);
    call->transaction = NULL;
}

static void pass_to_learner(const struct call_path *path, struct found_call *call)
{
    if (path->learner_queue && call->is_kept && !call->row.measures.cut_short)
        learner_note_call(path->learner_queue);
}

static void pass_to_map(const struct call_path *path, struct found_call *call)
{
    if (!path->map_queue || call->row.measures.cut_short)
        return;
    size_t n_slices = call->n_slices;
    struct slice *from_patch = call->slices ? NULL : patch_to_slices(call->patch, &n_slices);
    mapper_use_labels_of(path->map_queue, call_path_dictionary(path));
    mapper_add(path->map_queue, &call->row, call->slices ? call->slices : from_patch, n_slices);
    free(from_patch);
}

typedef void stage_fn(const struct call_path *path, struct found_call *call);

/* In order. A call is stored first, since the learner reads it from the store. */
static stage_fn *const stages[] = {classify, queue_for_store, pass_to_learner, pass_to_map};

void call_path_send(struct call_path *path, struct found_call *call)
{
    assert(call->row.id && call->row.recording && call->patch && call->transaction);
    call->row.cage = path->cage;
    for (size_t i = 0; i < COUNT_OF(stages); i++)
        stages[i](path, call);
    path->sent[path->n_sent++ % REMEMBERED_CALLS] = (struct sent_call){
        .id = call->row.id, .recording = call->row.recording, .onset_s = call->row.onset_s};
}

void call_path_send_overheard(const struct call_path *path, struct found_call *call)
{
    call->row.cage = path->cage;
    classify(path, call);
    queue_for_store(path, call);
}

void call_path_mark_interference(const struct call_path *path, uint64_t recording, double onset_s,
                                 struct transaction *transaction)
{
    struct false_call call = {.cage = path->cage, .recording = recording, .onset_s = onset_s};
    for (const struct sent_call *sent = path->sent; sent < path->sent + REMEMBERED_CALLS; sent++)
        if (sent->recording == recording && sent->onset_s == onset_s)
            call.call = sent->id;
    transaction_add_interference(transaction, &call);
    store_save(path->engine->store, transaction);
}

size_t call_path_take_back_since(const struct call_path *path, uint64_t recording, double onset_s)
{
    size_t count = 0;
    for (size_t i = size_less(path->n_sent, REMEMBERED_CALLS); i < path->n_sent; i++) {
        const struct sent_call *sent = &path->sent[i % REMEMBERED_CALLS];
        if (sent->recording == recording && sent->onset_s >= onset_s) {
            call_path_mark_interference(path, recording, sent->onset_s, transaction_create());
            count++;
        }
    }
    return count;
}

static void warn_if_outdated(struct live_dictionary *live)
{
    struct dictionary *newest = live ? live_dictionary_newest(live) : NULL;
    struct error error;
    if (newest && !import_check_grid(newest, &error))
        log_warning("%s. They have no label until it has been learned anew%s", error.message,
                    live_dictionary_is_frozen(live) ? ", which it is not while it is frozen" : "");
    dictionary_release(newest);
}

void call_path_use_dictionary(struct call_path *path, struct live_dictionary *live)
{
    path->own_dictionary = live;
    if (path->engine->learner)
        path->learner_queue = learner_open_queue(path->engine->learner, live);
}

static bool choose_dictionary(struct call_path *path, const struct cage_config *cage,
                              const struct dictionary_file *types, struct database *database,
                              struct error *error)
{
    struct engine *engine = path->engine;
    if (cage->import[0])
        return (path->own_dictionary = import_for_cage(engine->registry, cage, error));
    if (types && !cage->follows_hub)
        return (path->own_dictionary = import_file(engine->registry, types, error));
    if (!engine->config->dictionary.enabled)
        return true;
    if (cage->follows_hub) {
        path->hub_dictionary =
            hub_dictionary_for(&engine->hub_dictionaries, cage, engine->registry, database);
        return true;
    }
    path->has_dictionary_per_animal = cage->has_dictionary_per_animal;
    if (path->has_dictionary_per_animal)
        return true;
    struct live_dictionary *live = dictionary_registry_get_own(engine->registry, cage, error);
    if (live)
        call_path_use_dictionary(path, live);
    return live;
}

bool call_path_open(struct call_path *path, struct engine *engine, const struct cage_config *cage,
                    const struct dictionary_file *types, struct database *database,
                    struct error *error)
{
    *path = (struct call_path){.engine = engine, .cage = cage_id_of(cage->name, cage->host)};
    pthread_mutex_lock(&engine->opening_lock);
    bool is_open = choose_dictionary(path, cage, types, database, error);
    if (is_open && engine->mapper) {
        path->map_queue = mapper_open_queue(engine->mapper, cage, path->own_dictionary, database);
        mapper_use_labels_of(path->map_queue, call_path_dictionary(path));
    }
    if (is_open)
        vocabulary_index(&engine->cage_names, cage->name);
    pthread_mutex_unlock(&engine->opening_lock);
    warn_if_outdated(call_path_dictionary(path));
    return is_open;
}

void call_path_withdraw(const struct call_path *path)
{
    if (path->map_queue)
        mapper_close_queue(path->map_queue);
}

struct live_dictionary *call_path_dictionary(const struct call_path *path)
{
    return path->hub_dictionary ? path->hub_dictionary->live : path->own_dictionary;
}

const char *call_path_dictionary_id(const struct call_path *path)
{
    const struct live_dictionary *live = call_path_dictionary(path);
    return live ? live_dictionary_identity(live)->id : "";
}

uint64_t call_path_add_recording(const struct call_path *path, struct recording recording,
                                 struct transaction *transaction)
{
    recording.id = store_new_recording(path->engine->store);
    recording.cage = path->cage.name;
    recording.dictionary = call_path_dictionary_id(path);
    transaction_add_recording(transaction, &recording);
    if (path->engine->marks_store_live)
        transaction_add_live_mark(transaction);
    return recording.id;
}
