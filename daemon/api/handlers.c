#include "daemon/api/handlers.h"

#include "daemon/audio/clips.h"
#include "daemon/dictionary/relabel.h"
#include "daemon/store/calls.h"
#include "daemon/store/overviews.h"
#include "daemon/store/trials.h"
#include "daemon/study/gallery.h"
#include "daemon/system/clock.h"
#include "daemon/system/files.h"

#include <inttypes.h>
#include <stdlib.h>

struct question {
    struct engine *engine;
    const struct request *request;
    cJSON *reply;
    struct refusal refusal; /* its code is "store_error" unless an answer says otherwise */
};

static bool answer_calls(struct question *question)
{
    struct error *error = &question->refusal.error;
    const struct request *request = question->request;
    if (request->dictionary[0] &&
        !dictionary_registry_find(question->engine->registry, request->dictionary,
                                  &question->refusal))
        return false;
    struct database *database = engine_read(question->engine, error);
    if (!database)
        return false;
    stored_calls_page(database, &request->query, request->dictionary, question->reply);
    return database_finish(database, error);
}

static bool answer_types(struct question *question)
{
    struct dictionary_registry *registry = question->engine->registry;
    const char *wanted = question->request->dictionary;
    struct live_dictionary *only =
        wanted[0] ? dictionary_registry_find(registry, wanted, &question->refusal) : NULL;
    if (wanted[0] && !only)
        return false;
    cJSON *dictionaries = cJSON_AddArrayToObject(question->reply, "dictionaries");
    struct live_dictionary *live;
    for (size_t i = 0; (live = dictionary_registry_at(registry, i)); i++) {
        struct message *event = !only || live == only ? live_dictionary_describe(live) : NULL;
        if (event)
            cJSON_AddItemToArray(dictionaries, cJSON_CreateRaw(event->text));
        message_release(event);
    }
    return true;
}

static struct live_dictionary *find_dictionary(struct question *question)
{
    return dictionary_registry_find(question->engine->registry, question->request->dictionary,
                                    &question->refusal);
}

static bool answer_export(struct question *question)
{
    struct live_dictionary *live = find_dictionary(question);
    char *text = live ? live_dictionary_export(live) : NULL;
    if (live && !text)
        return refuse(&question->refusal, "unknown_dictionary", "%s has no version yet",
                      live_dictionary_identity(live)->id);
    bool is_exported = text && cJSON_AddRawToObject(question->reply, "file", text);
    free(text);
    return is_exported;
}

static bool answer_overview(struct question *question)
{
    const struct request *request = question->request;
    struct database *database = engine_read(question->engine, &question->refusal.error);
    if (!database)
        return false;
    if (request->type == REQUEST_CAGES)
        overview_cages(database, question->reply);
    else if (request->type == REQUEST_ACTIVITY)
        overview_activity(database, &request->query, question->reply);
    else
        overview_snapshot(database, request->query.cage, request->query.to_s, question->reply);
    return database_finish(database, &question->refusal.error);
}

static bool answer_clip(struct question *question)
{
    char *path = clip_path(store_folder(question->engine->store), question->request->call);
    size_t bytes;
    char *wav = file_read(path, MAX_CLIP_BYTES, &bytes, &question->refusal.error);
    bool is_found = wav || refuse(&question->refusal, "no_clip", "no clip of this call is kept");
    if (wav)
        json_add_bytes(question->reply, "wav", wav, bytes);
    free(wav);
    free(path);
    return is_found;
}

static bool answer_gallery(struct question *question)
{
    struct live_dictionary *live = find_dictionary(question);
    struct database *database =
        live ? engine_read(question->engine, &question->refusal.error) : NULL;
    if (!database)
        return false;
    struct gallery gallery = gallery_load(database, live);
    if (question->request->type == REQUEST_GALLERY)
        gallery_describe(&gallery, database, question->reply);
    else
        gallery_add_tsne(&gallery, &question->engine->config->dictionary, question->reply);
    training_set_free(&gallery.training_set);
    return database_finish(database, &question->refusal.error);
}

static bool answer_trial(struct question *question)
{
    const struct request *request = question->request;
    struct refusal *refusal = &question->refusal;
    double time_s = clock_wall_s(system_clock);
    struct database *database = engine_read(question->engine, &refusal->error);
    if (!database)
        return false;
    bool is_valid = request->type == REQUEST_TRIALS || trials_can_take(database, request, refusal);
    if (request->type == REQUEST_TRIALS)
        trials_describe(database, question->reply);
    if (!database_finish(database, &refusal->error) || !is_valid)
        return false;
    if (request->type != REQUEST_TRIALS) {
        store_save(question->engine->store, transaction_of_note(request, time_s));
        json_add_time(question->reply, "time", time_s);
    }
    return store_flush(question->engine->store, &refusal->error);
}

static struct live_dictionary *find_dictionary_of_call(struct question *question,
                                                       struct patch *patch)
{
    uint64_t call = question->request->edit.call;
    struct refusal *refusal = &question->refusal;
    struct database *database = engine_read(question->engine, &refusal->error);
    if (!database)
        return NULL;
    char *id = stored_call_patch(database, call, patch);
    bool is_found =
        database_finish(database, &refusal->error) &&
        (id || refuse(refusal, "unknown_call",
                      "there is no call %" PRIu64 " that belongs to a dictionary", call));
    struct live_dictionary *live =
        is_found ? dictionary_registry_find(question->engine->registry, id, refusal) : NULL;
    free(id);
    return live;
}

static bool wait_until_saved(struct question *question)
{
    return store_flush(question->engine->store, &question->refusal.error);
}

static bool answer_edit(struct question *question)
{
    struct patch patch;
    const struct edit *edit = &question->request->edit;
    struct live_dictionary *live =
        edit->call ? find_dictionary_of_call(question, &patch) : find_dictionary(question);
    return live && live_dictionary_edit(live, *edit, &patch, &question->refusal) &&
           wait_until_saved(question);
}

static bool answer_undo(struct question *question)
{
    struct live_dictionary *live = find_dictionary(question);
    struct edit edit;
    if (!live || !live_dictionary_undo(live, &edit, &question->refusal))
        return false;
    cJSON *undone = cJSON_AddObjectToObject(question->reply, "undone");
    json_add_text(undone, "action", action_names[edit.action]);
    json_add_id(undone, "label", (uint64_t)edit.label);
    json_add_id(undone, "call", edit.call);
    return wait_until_saved(question);
}

static bool answer_relabel_all(struct question *question)
{
    struct live_dictionary *live = find_dictionary(question);
    struct error *error = &question->refusal.error;
    size_t n_calls;
    if (!live || !relabel_calls(question->engine, live, &n_calls, error))
        return false;
    json_add_whole(question->reply, "relabelled", n_calls);
    return respread_names(question->engine, live, error) && wait_until_saved(question);
}

cJSON *answer_from_store(struct engine *engine, const struct request *request)
{
    static bool (*const answers[N_REQUEST_TYPES])(struct question *) = {
        [REQUEST_CALLS] = answer_calls,       [REQUEST_TYPES] = answer_types,
        [REQUEST_EXPORT] = answer_export,     [REQUEST_CAGES] = answer_overview,
        [REQUEST_ACTIVITY] = answer_overview, [REQUEST_SNAPSHOT] = answer_overview,
        [REQUEST_CLIP] = answer_clip,         [REQUEST_GALLERY] = answer_gallery,
        [REQUEST_LANDSCAPE] = answer_gallery, [REQUEST_TRIALS] = answer_trial,
        [REQUEST_START_TRIAL] = answer_trial, [REQUEST_STOP_TRIAL] = answer_trial,
        [REQUEST_MARK] = answer_trial,        [REQUEST_EDIT] = answer_edit,
        [REQUEST_UNDO] = answer_undo,         [REQUEST_RELABEL_ALL] = answer_relabel_all,
    };
    struct question question = {.engine = engine,
                                .request = request,
                                .reply = reply_ok(request),
                                .refusal = {.code = "store_error"}};
    if (answers[request->type](&question))
        return question.reply;
    cJSON_Delete(question.reply);
    return reply_error(request, &question.refusal);
}
