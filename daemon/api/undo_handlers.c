/* Undo and redo, which take back or make again one change of the log. */
#include "daemon/api/handling.h"
#include "daemon/dictionary/edits.h"
#include "daemon/proofreading/correcting.h"

#include <stdlib.h>

static void describe_edit(cJSON *json, const struct user_change *change, uint64_t call)
{
    json_add_id(json, "label", (uint64_t)change->label);
    json_add_id(json, "call", call);
    if (change->target)
        json_add_whole(json, "target", (uint64_t)change->target);
}

static bool reverse_correction(struct handling *handling, const struct user_change *change,
                               cJSON *json)
{
    struct correction done;
    size_t n_changes;
    bool is_done =
        correction_reverse(handling->engine, handling->database, change, handling->request->author,
                           &done, &n_changes, &handling->refusal);
    json_add_correction(json, &done);
    json_add_whole(json, "count", n_changes);
    if (change->dictionary[0])
        describe_edit(json, change, done.n_calls ? done.calls[0].call : 0);
    free(done.calls);
    return is_done;
}

static bool reverse_edit(struct handling *handling, const struct user_change *change, cJSON *json)
{
    json_add_text(json, "action", change->action);
    describe_edit(json, change, 0);
    if (change->name[0])
        json_add_text(json, "name", change->name);
    struct live_dictionary *live = dictionary_registry_find(handling->engine->registry,
                                                            change->dictionary, &handling->refusal);
    return live && live_dictionary_reverse(live, handling->database, *change,
                                           handling->request->author, &handling->refusal);
}

/* Tells an author who has nothing of their own whether somebody else has. */
static bool refuse_for_lack(struct handling *handling, struct change_scope scope, bool is_undo)
{
    scope.author = NULL;
    struct user_change other =
        is_undo ? stored_undoable(handling->database, scope) : (struct user_change){0};
    return other.id ? refuse(&handling->refusal, "others_change",
                             "the latest change here (%s) was made elsewhere", other.action)
                    : refuse(&handling->refusal, "bad_edit", "there is no edit to %s",
                             request_name(handling->request->type));
}

bool handle_undo_or_redo(struct handling *handling)
{
    const struct request *request = handling->request;
    if (!handling_current_database(handling))
        return false;
    bool is_undo = request->type == REQUEST_UNDO;
    struct change_scope scope = {
        handling->live ? live_dictionary_identity(handling->live)->id : NULL,
        request->stretch.recording, request->undoes_anyones ? NULL : request->author};
    struct user_change change =
        (is_undo ? stored_undoable : stored_redoable)(handling->database, scope);
    if (!change.id)
        return refuse_for_lack(handling, scope, is_undo);
    cJSON *json = cJSON_AddObjectToObject(handling->reply, is_undo ? "undone" : "redone");
    return (change.recording ? reverse_correction : reverse_edit)(handling, &change, json) &&
           handling_wait_until_saved(handling);
}
