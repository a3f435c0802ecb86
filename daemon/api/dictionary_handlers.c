/* The requests that show and edit dictionaries. */
#include "daemon/api/handling.h"
#include "daemon/dictionary/early.h"
#include "daemon/dictionary/edits.h"
#include "daemon/dictionary/gallery.h"
#include "daemon/store/calls.h"
#include "daemon/store/patches.h"

#include "proto/dictionary_file.h"
#include "proto/replies.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

bool handle_types(struct handling *handling)
{
    cJSON *dictionaries = cJSON_AddArrayToObject(handling->reply, "dictionaries");
    struct live_dictionary *live;
    for (size_t i = 0; (live = dictionary_registry_at(handling->engine->registry, i)); i++) {
        cJSON *json =
            !handling->live || live == handling->live ? live_dictionary_describe(live) : NULL;
        if (json)
            cJSON_AddItemToArray(dictionaries, json);
    }
    return true;
}

bool handle_export(struct handling *handling)
{
    struct live_dictionary *live = handling->live;
    char *steps =
        stored_steps(handling->database, live_dictionary_identity(live)->id, MAX_FILE_STEPS);
    struct early_types *early = early_export(live, handling->database);
    char *text = live_dictionary_export(live, &(struct export_extras){steps, early});
    free(early);
    free(steps);
    if (!text)
        return refuse(&handling->refusal, "unknown_dictionary", "%s has no version yet",
                      live_dictionary_identity(live)->id);
    cJSON_AddRawToObject(handling->reply, "file", text);
    free(text);
    return true;
}

bool handle_gallery(struct handling *handling)
{
    struct gallery gallery = gallery_load(handling->database, handling->live);
    gallery_describe(&gallery, handling->database, handling->reply);
    training_set_free(&gallery.training_set);
    return true;
}

bool handle_landscape(struct handling *handling)
{
    struct gallery gallery = gallery_load(handling->database, handling->live);
    struct learning learning = config_learning(&handling->engine->config->dictionary,
                                               preset_detectors[gallery.identity->preset].kind);
    gallery_lay_out(&gallery, &learning, reply_append_point,
                    cJSON_AddArrayToObject(handling->reply, "points"));
    training_set_free(&gallery.training_set);
    return true;
}

/* An edit of a call is a correction that also belongs to the call's dictionary, if it has one. */
static bool edit_call(struct handling *handling, const struct edit *edit)
{
    static const enum correction_action actions[N_ACTIONS] = {[ACTION_NAME] = CORRECT_NAME,
                                                              [ACTION_REJECT] = CORRECT_REJECT,
                                                              [ACTION_ACCEPT] = CORRECT_ACCEPT,
                                                              [ACTION_RELABEL] = CORRECT_RELABEL};
    if (!handling_database(handling))
        return false;
    char *id = stored_call_patch(handling->database, edit->call, &(struct patch){0});
    struct live_dictionary *live =
        id ? dictionary_registry_find(handling->engine->registry, id, &(struct refusal){0}) : NULL;
    free(id);
    struct wanted_correction wanted = {
        .action = actions[edit->action],
        .call = edit->call,
        .dictionary = live ? live_dictionary_identity(live)->id : NULL,
        .label = edit->action == ACTION_RELABEL ? edit->target : NO_LABEL,
        .makes_example = live};
    memcpy(wanted.name, edit->name, sizeof wanted.name);
    if (wanted.label && !live)
        return refuse(&handling->refusal, "unknown_call",
                      "there is no call %" PRIu64 " that belongs to a dictionary", edit->call);
    return handling_check_database(handling) &&
           (!wanted.label ||
            live_dictionary_check_label(live, &wanted.label, &handling->refusal)) &&
           handling_correct(handling, &wanted);
}

static bool split(struct handling *handling, struct live_dictionary *live, int label)
{
    if (!handling_current_database(handling))
        return false;
    struct gallery gallery = gallery_load(handling->database, live);
    struct learning learning = config_learning(&handling->engine->config->dictionary,
                                               preset_detectors[gallery.identity->preset].kind);
    struct dictionary *next =
        handling_check_database(handling)
            ? live_dictionary_split(live, label, &gallery.training_set, learning,
                                    handling->request->author, &handling->refusal)
            : NULL;
    training_set_free(&gallery.training_set);
    if (!next)
        return false;
    cJSON *parts = cJSON_AddArrayToObject(handling->reply, "parts");
    for (size_t i = 0; i < next->n_changes; i++)
        cJSON_AddItemToArray(parts, cJSON_CreateNumber(next->changes[i].to));
    dictionary_release(next);
    return true;
}

bool handle_edit(struct handling *handling)
{
    const struct edit *edit = &handling->request->edit;
    if (edit->call)
        return edit_call(handling, edit);
    struct live_dictionary *live = handling_dictionary(handling);
    return live &&
           (edit->action == ACTION_SPLIT
                ? split(handling, live, edit->label)
                : live_dictionary_edit(live, *edit, handling->request->author,
                                       &handling->refusal)) &&
           handling_wait_until_saved(handling);
}

bool handle_relabel_all(struct handling *handling)
{
    uint64_t n_calls;
    if (!relabeller_redo_all(handling->engine->relabeller, handling->live, handling->progress,
                             &n_calls, &handling->refusal.error))
        return false;
    json_add_whole(handling->reply, "relabelled", n_calls);
    return handling_wait_until_saved(handling);
}
