#include "daemon/app/folder.h"

#include "daemon/analysis/results.h"
#include "daemon/api/handlers.h"
#include "daemon/system/files.h"

#include <stdlib.h>
#include <string.h>

static struct engine *open_engine(const char *folder, const struct config *config,
                                  enum engine_mode mode, struct error *error)
{
    /* Opening to write would make one. */
    if (!store_is_in(folder, error))
        return NULL;
    return engine_open(
        config, (struct engine_options){.folder = folder, .mode = mode, .clock = system_clock},
        error);
}

static bool refresh_table(struct engine *engine, struct error *error)
{
    return !folder_has(store_folder(engine->store), CALLS_FILE) ||
           results_write_calls(engine->store, &(size_t){0}, error);
}

bool folder_serve(const char *folder, struct config *config, struct daemon_plan plan,
                  struct error *error)
{
    char scratch[TEXT_BYTES / 2];
    if (!store_is_in(folder, error) || !folder_make_temporary(scratch, sizeof scratch, error))
        return false;
    config->n_cages = 0;
    config->mqtt.broker[0] = '\0';
    snprintf(config->state_dir, sizeof config->state_dir, "%s", folder);
    snprintf(config->socket, sizeof config->socket, "%s/squeakd.sock", scratch);
    plan.config = config;
    bool is_served = daemon_run(&plan, error);
    folder_remove(scratch);
    struct engine *engine =
        is_served ? open_engine(folder, config, ENGINE_BATCH_QUIET, error) : NULL;
    bool is_refreshed = engine && refresh_table(engine, error);
    return engine_close(engine, error) && is_refreshed;
}

/* NULL if the folder cannot be used. */
static cJSON *answer(const char *folder, const struct config *config, const struct request *request,
                     struct progress *progress, struct error *error)
{
    bool only_reads = handler_needs_only_registry(request->type);
    struct engine *engine =
        open_engine(folder, config, only_reads ? ENGINE_READ_ONLY : ENGINE_BATCH_QUIET, error);
    if (!engine)
        return NULL;
    cJSON *reply = handle_request(engine, request, progress);
    bool is_well = only_reads || json_field(reply, "code") || refresh_table(engine, error);
    if (engine_close(engine, error) && is_well)
        return reply;
    cJSON_Delete(reply);
    return NULL;
}

cJSON *folder_answer(const char *folder, const struct config *config, const char *line,
                     struct progress *progress, struct error *error)
{
    struct request request;
    struct refusal refusal;
    cJSON *reply = request_parse(line, strlen(line), &request, &refusal)
                       ? answer(folder, config, &request, progress, error)
                       : reply_error(&request, &refusal);
    request_free(&request);
    if (!reply)
        return NULL;
    /* Its numbers are raw text, which only parsing makes readable. */
    char *text = json_finish(reply);
    reply = cJSON_Parse(text);
    free(text);
    return reply;
}
