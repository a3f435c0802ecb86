/* The jobs that run one of squeakd's commands on the store that is being served. A client gives
 * none of their paths. */
#include "daemon/analysis/inputs.h"
#include "daemon/analysis/results.h"
#include "daemon/api/downloads.h"
#include "daemon/api/handling.h"
#include "daemon/store/open.h"
#include "daemon/store/progress.h"
#include "daemon/system/child.h"
#include "daemon/system/files.h"
#include "daemon/system/temporary_folder.h"
#include "proto/model_file.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

enum {
    MAX_WARNINGS = 20,
};

static void add_option(struct paths *arguments, const char *name, const char *value)
{
    char *text = memory_format("--%s%s%s", name, value ? "=" : "", value ? value : "");
    paths_append(arguments, text);
    free(text);
}

static void take_scores(void *reply, const char *line)
{
    cJSON *scores = cJSON_Parse(line);
    if (scores)
        cJSON_AddItemToObject(reply, "scores", scores);
}

static void take_warning(void *reply, const char *text)
{
    cJSON *warnings = json_field(reply, "warnings");
    char *repaired = memory_text(text);
    utf8_repair(repaired);
    if (cJSON_GetArraySize(warnings) < MAX_WARNINGS)
        cJSON_AddItemToArray(warnings, cJSON_CreateString(repaired));
    free(repaired);
}

/* Frees the arguments. The command writes into `folder`. */
static bool run_command(struct handling *handling, struct paths *arguments, const char *folder)
{
    RESERVE(arguments->items, arguments->capacity, arguments->n + 1);
    arguments->items[arguments->n] = NULL;
    cJSON_AddArrayToObject(handling->reply, "warnings");
    /* The disk may be down to the reserve for audio already, which is what that is for. */
    struct child_plan plan = {.arguments = arguments->items,
                              .progress = handling->progress,
                              .folder = folder,
                              .reserve_mb = handling->engine->config->audio.reserve_mb / 2,
                              .take_json = take_scores,
                              .take_warning = take_warning,
                              .user = handling->reply};
    enum child_outcome outcome = child_run(&plan, &handling->refusal.error);
    handling->refusal.code = outcome == CHILD_WAS_CALLED_WRONGLY ? "bad_field" : "job_failed";
    paths_free(arguments);
    return outcome == CHILD_SUCCEEDED;
}

static char *model_path(const struct handling *handling)
{
    return memory_format("%s/" TRAINED_MODEL_FILE, store_folder(handling->engine->store));
}

bool handle_model(struct handling *handling)
{
    char *path = model_path(handling);
    struct stat status;
    char *text = stat(path, &status) == 0
                     ? file_read(path, MAX_MODEL_BYTES, NULL, &handling->refusal.error)
                     : NULL;
    cJSON *plan = stored_plan(handling->database);
    const char *used = json_text(plan, "model-text");
    json_add_time(handling->reply, "trained", text ? (double)status.st_mtime : NAN);
    cJSON_AddBoolToObject(handling->reply, "applied", text && used && strcmp(text, used) == 0);
    cJSON_AddBoolToObject(handling->reply, "is_result", handling_serves_result(handling));
    cJSON_AddBoolToObject(handling->reply, "uses_any", used != NULL);
    struct model_file *file = text ? model_file_read(text, &(struct error){""}) : NULL;
    cJSON_AddBoolToObject(handling->reply, "detects", file && file->model.kind != MODEL_DEFAULT);
    cJSON_AddBoolToObject(handling->reply, "labels", file && file->types.dictionary);
    model_file_destroy(file);
    cJSON_Delete(plan);
    free(text);
    free(path);
    return true;
}

bool handle_train(struct handling *handling)
{
    const char *folder = store_folder(handling->engine->store);
    struct paths arguments = {0};
    char *path = model_path(handling);
    paths_append(&arguments, "train");
    add_option(&arguments, "json", NULL);
    add_option(&arguments, "from", folder);
    add_option(&arguments, "out", path);
    free(path);
    bool is_trained = run_command(handling, &arguments, folder);
    folder_remove_entry(folder, TRAINED_MODEL_FILE PARTIAL_ENDING);
    return is_trained;
}

/* The command replaces a copy of the store, so the result that is served stays whole meanwhile. */
static bool analyse_copy(struct handling *handling, const char *next_folder)
{
    char *copy_path = memory_format("%s/" STORE_FILE, next_folder);
    bool is_copied = handling_current_database(handling) &&
                     folder_make(next_folder, &handling->refusal.error) &&
                     !database_copy_to(handling->database, copy_path, &handling->refusal.error);
    free(copy_path);
    if (!is_copied)
        return false;
    struct paths arguments = {0};
    paths_append(&arguments, "analyze");
    add_option(&arguments, "force", NULL);
    add_option(&arguments, "out", next_folder);
    char *path = model_path(handling);
    if (handling->request->uses_model || handling->request->drops_model)
        add_option(&arguments, "model", handling->request->uses_model ? path : "none");
    free(path);
    return run_command(handling, &arguments, next_folder);
}

bool handle_analyze(struct handling *handling)
{
    struct engine *engine = handling->engine;
    const char *folder = store_folder(engine->store);
    if (!handling_serves_result(handling))
        return refuse(&handling->refusal, "not_a_result",
                      "only a result of analyze can be analysed again, and not a daemon's store");
    if (handling->request->uses_model && !folder_has(folder, TRAINED_MODEL_FILE))
        return refuse(&handling->refusal, "no_model", "no model has been trained here");
    char *next_folder = memory_format("%s/" NEXT_RESULT_FOLDER, folder);
    folder_remove(next_folder);
    engine_hold_changes(engine, true);
    bool is_done = analyse_copy(handling, next_folder);
    if (is_done) {
        json_add_text(handling->reply, "replaced", store_id(engine->store));
    } else {
        folder_remove(next_folder);
        engine_hold_changes(engine, false);
    }
    free(next_folder);
    return is_done;
}

static struct paths download_arguments(const struct handling *handling,
                                       const struct download_kind *kind, const char *out)
{
    const char *lights = handling->engine->config->lights;
    struct paths arguments = {0};
    paths_append(&arguments, kind->command);
    add_option(&arguments, "from", store_folder(handling->engine->store));
    add_option(&arguments, "out", out);
    if (kind->format)
        add_option(&arguments, "format", kind->format);
    const cJSON *options = json_field(handling->request->download, "options"), *option;
    cJSON_ArrayForEach (option, options)
        add_option(&arguments, option->string, cJSON_GetStringValue(option));
    if (lights[0] && !json_field(options, "lights"))
        add_option(&arguments, "lights", lights);
    return arguments;
}

bool handle_download(struct handling *handling)
{
    const struct download_kind *kind =
        download_kind_at(json_text(handling->request->download, "route"));
    struct temporary_folder folder;
    if (!temporary_folder_make(&folder, &handling->refusal.error))
        return false;
    char *out = memory_format("%s/%s", folder.path, kind->out);
    struct paths arguments = download_arguments(handling, kind, out);
    free(out);
    char *path = memory_format("%s/%s", folder.path, kind->file);
    bool is_written = run_command(handling, &arguments, folder.path);
    int fd = is_written ? open(path, O_RDONLY | O_CLOEXEC) : -1;
    if (is_written && fd < 0)
        error_write(&handling->refusal.error, "%s: %s", path, strerror(errno));
    /* The reply stays within the daemon, and the open file outlives its folder. */
    cJSON_AddNumberToObject(handling->reply, "fd", fd);
    temporary_folder_remove(&folder);
    free(path);
    return fd >= 0;
}
