#include "daemon/api/handlers.h"

#include "daemon/api/handling.h"

#include <assert.h>

/* The session answers subscribe, status and cancel itself. */
static const struct {
    handler_fn *handle;
    enum work_kind kind;
    bool needs_only_registry;
} handlers[N_REQUEST_TYPES] = {
    [REQUEST_CALLS] = {handle_calls, WORK_QUERY},
    [REQUEST_GET_CALL] = {handle_get_call, WORK_LOOKUP},
    [REQUEST_CLIP] = {handle_clip, WORK_LOOKUP},
    [REQUEST_CAGES] = {handle_cages, WORK_QUERY},
    [REQUEST_ACTIVITY] = {handle_activity, WORK_QUERY},
    [REQUEST_SNAPSHOT] = {handle_snapshot, WORK_LOOKUP},
    [REQUEST_TYPES] = {handle_types, WORK_LOOKUP, .needs_only_registry = true},
    [REQUEST_EXPORT] = {handle_export, WORK_LOOKUP, .needs_only_registry = true},
    [REQUEST_GALLERY] = {handle_gallery, WORK_QUERY},
    [REQUEST_LANDSCAPE] = {handle_landscape, WORK_QUERY},
    [REQUEST_EDIT] = {handle_edit, WORK_CHANGE},
    [REQUEST_UNDO] = {handle_undo, WORK_CHANGE},
    [REQUEST_RELABEL_ALL] = {handle_relabel_all, WORK_JOB},
    [REQUEST_TRIALS] = {handle_trials, WORK_LOOKUP},
    [REQUEST_START_TRIAL] = {handle_start_trial, WORK_CHANGE},
    [REQUEST_STOP_TRIAL] = {handle_stop_trial, WORK_CHANGE},
    [REQUEST_MARK] = {handle_mark, WORK_CHANGE},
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

bool handler_needs_only_registry(enum request_type type)
{
    return handlers[type].needs_only_registry;
}

struct database *handling_database(struct handling *handling)
{
    if (!handling->database)
        handling->database = store_read(handling->engine->store, &handling->refusal.error);
    if (handling->database)
        database_interrupt_when(handling->database, &handling->progress->is_cancelled);
    return handling->database;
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

bool handling_wait_until_saved(struct handling *handling)
{
    return store_flush(handling->engine->store, &handling->refusal.error);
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
    bool is_done = !progress->is_cancelled && handlers[request->type].handle(&handling);
    is_done = handling_check_database(&handling) && is_done;
    database_close(handling.database);
    if (is_done)
        return handling.reply;
    cJSON_Delete(handling.reply);
    if (progress->is_cancelled)
        (void)refuse(&handling.refusal, "cancelled",
                     "it was cancelled, or the daemon is stopping; what it had done is kept, "
                     "so run it again to finish");
    return reply_error(request, &handling.refusal);
}
