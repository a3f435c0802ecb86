/* The requests that show and edit dictionaries. */
#include "daemon/api/handling.h"
#include "daemon/dictionary/edits.h"
#include "daemon/dictionary/gallery.h"
#include "daemon/dictionary/relabel.h"
#include "daemon/map/stored_calls_map.h"
#include "daemon/store/calls.h"
#include "daemon/store/corrections.h"
#include "daemon/store/patches.h"
#include "daemon/store/recordings.h"
#include "daemon/store/stretches.h"

#include "proto/replies.h"
#include "proto/status.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

bool handle_types(struct handling *handling)
{
    bool wants_one = handling->request->dictionary[0];
    struct live_dictionary *only = wants_one ? handling_dictionary(handling) : NULL;
    if (wants_one && !only)
        return false;
    cJSON *dictionaries = cJSON_AddArrayToObject(handling->reply, "dictionaries");
    struct live_dictionary *live;
    for (size_t i = 0; (live = dictionary_registry_at(handling->engine->registry, i)); i++) {
        cJSON *json = !only || live == only ? live_dictionary_describe(live) : NULL;
        if (json)
            cJSON_AddItemToArray(dictionaries, json);
    }
    return true;
}

bool handle_export(struct handling *handling)
{
    struct live_dictionary *live = handling_dictionary(handling);
    if (!live || !handling_database(handling))
        return false;
    char *steps =
        stored_steps(handling->database, live_dictionary_identity(live)->id, MAX_FILE_STEPS);
    char *text = live_dictionary_export(live, steps);
    free(steps);
    if (!text)
        return refuse(&handling->refusal, "unknown_dictionary", "%s has no version yet",
                      live_dictionary_identity(live)->id);
    cJSON_AddRawToObject(handling->reply, "file", text);
    free(text);
    return true;
}

static bool load_gallery(struct handling *handling, struct gallery *gallery)
{
    struct live_dictionary *live = handling_dictionary(handling);
    if (!live || !handling_database(handling))
        return false;
    *gallery = gallery_load(handling->database, live);
    return true;
}

bool handle_gallery(struct handling *handling)
{
    struct gallery gallery;
    if (!load_gallery(handling, &gallery))
        return false;
    gallery_describe(&gallery, handling->database, handling->reply);
    training_set_free(&gallery.training_set);
    return true;
}

bool handle_landscape(struct handling *handling)
{
    struct gallery gallery;
    if (!load_gallery(handling, &gallery))
        return false;
    gallery_lay_out(&gallery, &handling->engine->config->dictionary, CODER_LASSO,
                    reply_append_point, cJSON_AddArrayToObject(handling->reply, "points"));
    training_set_free(&gallery.training_set);
    return true;
}

bool handling_edit(struct handling *handling, struct live_dictionary *live, const struct edit *edit)
{
    struct patch patch;
    if (edit->call)
        free(stored_call_patch(handling->database, edit->call, &patch));
    return handling_check_database(handling) &&
           live_dictionary_edit(live, *edit, &patch, &handling->refusal);
}

/* A call that belongs to no dictionary is corrected instead. */
static bool edit_without_dictionary(struct handling *handling, const struct edit *edit)
{
    struct wanted_correction wanted = {.call = edit->call,
                                       .action = edit->action == ACTION_NAME     ? CORRECT_NAME
                                                 : edit->action == ACTION_REJECT ? CORRECT_REJECT
                                                                                 : CORRECT_ACCEPT};
    memcpy(wanted.name, edit->name, sizeof wanted.name);
    return edit->action == ACTION_RELABEL
               ? refuse(&handling->refusal, "unknown_call",
                        "there is no call %" PRIu64 " that belongs to a dictionary", edit->call)
               : handling_correct(handling, &wanted);
}

/* A result's calls are all of one version, and stay so. A daemon may have millions, and relabels
 * only those of this type. */
static bool split(struct handling *handling, struct live_dictionary *live, int label)
{
    if (!handling_current_database(handling))
        return false;
    struct gallery gallery = gallery_load(handling->database, live);
    struct learning learning = config_learning(&handling->engine->config->dictionary,
                                               preset_detectors[gallery.identity->preset].kind);
    struct dictionary *next = handling_check_database(handling)
                                  ? live_dictionary_split(live, &label, &gallery.training_set,
                                                          learning, &handling->refusal)
                                  : NULL;
    training_set_free(&gallery.training_set);
    if (!next)
        return false;
    cJSON *parts = cJSON_AddArrayToObject(handling->reply, "parts");
    for (size_t i = 0; i < next->n_changes; i++)
        cJSON_AddItemToArray(parts, cJSON_CreateNumber(next->changes[i].to));
    dictionary_release(next);
    return handling_wait_until_saved(handling) &&
           relabel_calls(handling->engine->store, live,
                         stored_is_live(handling->database) ? label : NO_LABEL, handling->progress,
                         &handling->refusal.error);
}

bool handle_edit(struct handling *handling)
{
    const struct edit *edit = &handling->request->edit;
    if (edit->call && !handling_database(handling))
        return false;
    char *id = edit->call && stored_box(handling->database, edit->call).call
                   ? stored_call_patch(handling->database, edit->call, &(struct patch){0})
                   : NULL;
    if (edit->call && !id)
        return handling_check_database(handling) && edit_without_dictionary(handling, edit);
    struct live_dictionary *live =
        id ? dictionary_registry_find(handling->engine->registry, id, &handling->refusal)
           : handling_dictionary(handling);
    free(id);
    if (!live || !(edit->action == ACTION_SPLIT ? split(handling, live, edit->label)
                                                : handling_edit(handling, live, edit)))
        return false;
    struct transaction *transaction = transaction_create();
    transaction_forget_undone(
        transaction, (struct change_scope){.dictionary = live_dictionary_identity(live)->id});
    store_save(handling->engine->store, transaction);
    return handling_wait_until_saved(handling);
}

/* One pass over the calls for their labels, and another for names if there are any. */
bool handle_relabel_all(struct handling *handling)
{
    struct live_dictionary *live = handling_dictionary(handling);
    if (!live || !handling_database(handling))
        return false;
    struct progress *progress = handling->progress;
    bool has_names = map_has_names(live, handling->database);
    progress_begin_stage(progress, job_stage_names[STAGE_LABELLING],
                         stored_call_count(handling->database, live_dictionary_identity(live)->id));
    struct engine *engine = handling->engine;
    struct error *error = &handling->refusal.error;
    if (!handling_check_database(handling) ||
        !relabel_calls(engine->store, live, NO_LABEL, progress, error))
        return false;
    json_add_whole(handling->reply, "relabelled", progress->done);
    if (has_names)
        progress_begin_stage(progress, job_stage_names[STAGE_SPREADING_NAMES], progress->done);
    return (!has_names ||
            map_spread_names(engine->store, live, &engine->config->map, progress, error)) &&
           handling_wait_until_saved(handling);
}
