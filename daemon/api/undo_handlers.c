/* Undo and redo, of edits and corrections alike. */
#include "daemon/api/handling.h"
#include "daemon/dictionary/edits.h"
#include "daemon/proofreading/correcting.h"
#include "daemon/store/corrections.h"
#include "daemon/store/edits.h"
#include "proto/replies.h"

static bool reverse_edit(struct handling *handling, struct user_change change, bool is_undo,
                         const char *key)
{
    struct live_dictionary *live =
        dictionary_registry_find(handling->engine->registry, change.dictionary, &handling->refusal);
    struct edit edit = stored_edit(handling->database, change.dictionary, change.edit);
    if (!live || !handling_check_database(handling) ||
        !(is_undo ? live_dictionary_undo(live, &edit, &handling->refusal)
                  : handling_edit(handling, live, &edit)))
        return false;
    struct transaction *transaction = transaction_create();
    (is_undo ? transaction_note_undone : transaction_note_redone)(transaction, &change);
    store_save(handling->engine->store, transaction);
    reply_add_edit(handling->reply, key, &edit);
    return true;
}

bool handle_undo_or_redo(struct handling *handling)
{
    const struct request *request = handling->request;
    struct live_dictionary *only = request->dictionary[0] ? handling_dictionary(handling) : NULL;
    if ((request->dictionary[0] && !only) || !handling_current_database(handling))
        return false;
    bool is_undo = request->type == REQUEST_UNDO;
    const char *key = is_undo ? "undone" : "redone";
    struct change_scope scope = {only ? live_dictionary_identity(only)->id : NULL,
                                 request->stretch.recording};
    struct user_change change =
        (is_undo ? stored_undoable : stored_redoable)(handling->database, scope);
    if (change.correction) {
        struct correction correction =
            correction_reverse(handling->engine, handling->database, change.correction);
        json_add_correction(cJSON_AddObjectToObject(handling->reply, key), &correction);
        correction_free(&correction);
    } else if (!change.edit) {
        return refuse(&handling->refusal, "bad_edit", "there is no edit to %s",
                      request_name(request->type));
    } else if (!reverse_edit(handling, change, is_undo, key)) {
        return false;
    }
    return handling_wait_until_saved(handling);
}
