#include "daemon/api/handlers.h"

#include "daemon/api/handling.h"
#include "daemon/store/recordings.h"

#include <assert.h>
#include <inttypes.h>

/* What is put into the struct handling before the handler is called. */
enum {
    NEEDS_DICTIONARY = 1,
    MAY_NAME_DICTIONARY = 2,
    NEEDS_DATABASE = 4,
    NEEDS_RECORDING = 8, /* and the database too */
};

/* The session answers subscribe, status and cancel itself. */
static const struct {
    handler_fn *handle;
    enum work_kind kind;
    int needs;
    bool needs_no_writer;
} handlers[N_REQUEST_TYPES] = {
    [REQUEST_CALLS] = {handle_calls, WORK_QUERY, MAY_NAME_DICTIONARY | NEEDS_DATABASE},
    [REQUEST_GET_CALL] = {handle_get_call, WORK_LOOKUP, NEEDS_DATABASE},
    [REQUEST_CLIP] = {handle_clip, WORK_QUERY, NEEDS_DATABASE},
    [REQUEST_CAGES] = {handle_cages, WORK_QUERY, NEEDS_DATABASE},
    [REQUEST_ACTIVITY] = {handle_activity, WORK_QUERY, NEEDS_DATABASE},
    [REQUEST_RACK] = {handle_rack, WORK_QUERY, NEEDS_DATABASE},
    [REQUEST_SNAPSHOT] = {handle_snapshot, WORK_LOOKUP, NEEDS_DATABASE},
    [REQUEST_TYPES] = {handle_types, WORK_LOOKUP, MAY_NAME_DICTIONARY, .needs_no_writer = true},
    [REQUEST_EXPORT] = {handle_export, WORK_QUERY, NEEDS_DICTIONARY | NEEDS_DATABASE,
                        .needs_no_writer = true},
    [REQUEST_GALLERY] = {handle_gallery, WORK_QUERY, NEEDS_DICTIONARY | NEEDS_DATABASE},
    [REQUEST_LANDSCAPE] = {handle_landscape, WORK_QUERY, NEEDS_DICTIONARY | NEEDS_DATABASE},
    [REQUEST_EDIT] = {handle_edit, WORK_CHANGE},
    [REQUEST_UNDO] = {handle_undo_or_redo, WORK_CHANGE, MAY_NAME_DICTIONARY},
    [REQUEST_REDO] = {handle_undo_or_redo, WORK_CHANGE, MAY_NAME_DICTIONARY},
    [REQUEST_RECORDINGS] = {handle_recordings, WORK_QUERY, NEEDS_DATABASE},
    [REQUEST_STRETCH] = {handle_stretch, WORK_LOOKUP, NEEDS_RECORDING},
    [REQUEST_SPECTROGRAM] = {handle_excerpt, WORK_QUERY, NEEDS_RECORDING},
    [REQUEST_AUDIO] = {handle_excerpt, WORK_QUERY, NEEDS_RECORDING},
    [REQUEST_NEXT_DECISION] = {handle_next_decision, WORK_QUERY, NEEDS_RECORDING},
    [REQUEST_NEXT_DOUBTFUL] = {handle_next_doubtful, WORK_QUERY, NEEDS_RECORDING},
    [REQUEST_LOCATE] = {handle_locate, WORK_CHANGE, NEEDS_RECORDING},
    [REQUEST_CORRECT] = {handle_correct, WORK_CHANGE},
    [REQUEST_GRID] = {handle_grid, WORK_QUERY, MAY_NAME_DICTIONARY | NEEDS_DATABASE},
    [REQUEST_QUEUE] = {handle_queue, WORK_QUERY, NEEDS_DATABASE},
    [REQUEST_SAMPLE] = {handle_sample, WORK_QUERY, NEEDS_DATABASE},
    [REQUEST_SET_KEYS] = {handle_set_keys, WORK_CHANGE},
    [REQUEST_MODEL] = {handle_model, WORK_LOOKUP, NEEDS_DATABASE},
    [REQUEST_TRAIN] = {handle_train, WORK_JOB},
    [REQUEST_ANALYZE] = {handle_analyze, WORK_JOB, NEEDS_DATABASE},
    [REQUEST_DOWNLOAD] = {handle_download, WORK_JOB, .needs_no_writer = true},
    [REQUEST_RELABEL_ALL] = {handle_relabel_all, WORK_JOB, NEEDS_DICTIONARY},
    [REQUEST_TRIALS] = {handle_trials, WORK_LOOKUP, NEEDS_DATABASE},
    [REQUEST_START_TRIAL] = {handle_start_trial, WORK_CHANGE, NEEDS_DATABASE},
    [REQUEST_STOP_TRIAL] = {handle_stop_trial, WORK_CHANGE, NEEDS_DATABASE},
    [REQUEST_EDIT_TRIAL] = {handle_edit_trial, WORK_CHANGE},
    [REQUEST_REMOVE_TRIAL] = {handle_remove_trial, WORK_CHANGE},
    [REQUEST_PAUSE] = {handle_pause_or_resume, WORK_CHANGE, NEEDS_DATABASE},
    [REQUEST_RESUME] = {handle_pause_or_resume, WORK_CHANGE, NEEDS_DATABASE},
    [REQUEST_MARK] = {handle_mark, WORK_CHANGE, NEEDS_DATABASE},
    [REQUEST_SET_CLOCK] = {handle_clock_rows, WORK_CHANGE, NEEDS_DATABASE},
    [REQUEST_ADD_MARKS] = {handle_clock_rows, WORK_CHANGE, NEEDS_DATABASE},
    [REQUEST_REMOVE_MARK] = {handle_remove_mark, WORK_CHANGE, NEEDS_DATABASE},
};

enum work_kind handler_work_kind(enum request_type type)
{
    assert(handlers[type].handle);
    return handlers[type].kind;
}

bool handler_is_change(enum request_type type)
{
    return handlers[type].handle && handlers[type].kind == WORK_CHANGE;
}

bool handler_outlives_client(enum request_type type)
{
    return type == REQUEST_TRAIN || type == REQUEST_ANALYZE;
}

bool handler_needs_no_writer(enum request_type type)
{
    return handlers[type].needs_no_writer;
}

struct database *handling_database(struct handling *handling)
{
    if (!handling->database)
        handling->database = engine_read(handling->engine, &handling->refusal.error);
    if (handling->database)
        database_interrupt_when(handling->database, &handling->progress->is_cancelled);
    return handling->database;
}

struct database *handling_current_database(struct handling *handling)
{
    if (store_flush(handling->engine->store, &handling->refusal.error))
        return handling_database(handling);
    error_write(&handling->refusal.error,
                "nothing can be saved for now, so this was not done; see status");
    return NULL;
}

bool handling_check_database(struct handling *handling)
{
    if (!handling->database || !database_check(handling->database, &handling->refusal.error))
        return true;
    handling->refusal.code = "store_error";
    return false;
}

struct live_dictionary *handling_dictionary(struct handling *handling)
{
    return dictionary_registry_find(handling->engine->registry, handling->request->dictionary,
                                    &handling->refusal);
}

bool handling_serves_result(struct handling *handling)
{
    return handling->engine->serves_table && !stored_is_live(handling->database);
}

bool handling_wait_until_saved(struct handling *handling)
{
    struct store *store = handling->engine->store;
    if (!store_flush(store, &handling->refusal.error))
        return false;
    struct store_status status = store_status(store);
    return status.n_other_set_aside == handling->n_set_aside ||
           error_set(&handling->refusal.error, "%s", status.cause.message);
}

bool handling_save(struct handling *handling, struct transaction *transaction)
{
    store_save(handling->engine->store, transaction);
    return handling_wait_until_saved(handling);
}

static bool call_handler(struct handling *handling)
{
    const struct request *request = handling->request;
    int needs = handlers[request->type].needs;
    bool needs_dictionary =
        needs & NEEDS_DICTIONARY || (needs & MAY_NAME_DICTIONARY && request->dictionary[0]);
    if (needs_dictionary && !(handling->live = handling_dictionary(handling)))
        return false;
    if (needs & (NEEDS_DATABASE | NEEDS_RECORDING) && !handling_database(handling))
        return false;
    if (needs & NEEDS_RECORDING) {
        uint64_t id = request->stretch.recording;
        handling->recording = stored_recording(handling->database, id);
        if (!handling->recording.id)
            return refuse(&handling->refusal, "unknown_recording", "there is no recording %" PRIu64,
                          id);
    }
    return handlers[request->type].handle(handling);
}

/* Labels and spread names follow a change of a dictionary or its examples before the reply. */
static bool handle_change_of_calls(struct handling *handling)
{
    struct engine *engine = handling->engine;
    struct error *error = &handling->refusal.error;
    uint64_t revision = dictionary_registry_revision(engine->registry);
    bool is_done = calls_file_begin_change(engine->calls_file, error) && call_handler(handling) &&
                   handling_check_database(handling) &&
                   relabeller_catch_up(engine->relabeller, revision, handling->progress, error);
    calls_file_end_change(engine->calls_file);
    return is_done;
}

static bool handle_writing(struct handling *handling)
{
    struct store *store = handling->engine->store;
    enum request_type type = handling->request->type;
    if (store_is_read_only(store))
        return error_set(&handling->refusal.error,
                         "this folder is read-only; to make changes, work on a copy");
    handling->n_set_aside = store_status(store).n_other_set_aside;
    bool changes_calls = type == REQUEST_EDIT || type == REQUEST_UNDO || type == REQUEST_REDO ||
                         type == REQUEST_CORRECT || type == REQUEST_SET_KEYS;
    /* A job does not keep the lock, since changes go on meanwhile. */
    struct engine *engine = handling->engine;
    bool is_change = handler_is_change(type);
    pthread_mutex_lock(&engine->change_lock);
    bool is_done = !engine->holds_changes ||
                   refuse(&handling->refusal, "busy",
                          "the files are being analysed again, and a change would be lost; "
                          "wait for that, or cancel it");
    if (is_done && is_change)
        is_done = changes_calls ? handle_change_of_calls(handling) : call_handler(handling);
    pthread_mutex_unlock(&engine->change_lock);
    return is_done && (is_change || call_handler(handling));
}

cJSON *handle_request(struct engine *engine, const struct request *request,
                      struct progress *progress)
{
    assert(handlers[request->type].handle);
    struct handling handling = {.engine = engine,
                                .request = request,
                                .progress = progress,
                                .reply = reply_ok(request),
                                .refusal = {.code = "store_error"}};
    enum work_kind kind = handlers[request->type].kind;
    bool writes =
        (kind == WORK_CHANGE || kind == WORK_JOB) && !handler_needs_no_writer(request->type);
    bool is_done =
        !progress->is_cancelled && (writes ? handle_writing(&handling) : call_handler(&handling));
    is_done = handling_check_database(&handling) && is_done;
    stored_recording_free(&handling.recording);
    database_close(handling.database);
    if (is_done)
        return handling.reply;
    cJSON_Delete(handling.reply);
    if (progress->is_cancelled)
        (void)refuse(&handling.refusal, "cancelled",
                     "it was cancelled, or the daemon is stopping%s",
                     request->type == REQUEST_RELABEL_ALL
                         ? "; what it had done is kept, so run it again to finish"
                         : "");
    return reply_error(request, &handling.refusal);
}
