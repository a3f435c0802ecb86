#include "daemon/app/folder.h"

#include "daemon/analysis/results.h"
#include "daemon/api/handlers.h"
#include "daemon/app/signals.h"
#include "daemon/engine/current_store.h"
#include "daemon/store/progress.h"
#include "daemon/system/files.h"
#include "daemon/system/log.h"
#include "daemon/system/temporary_folder.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static bool is_writable(const char *folder)
{
    char *path = memory_format("%s/" STORE_FILE, folder);
    bool can_write = faccessat(AT_FDCWD, folder, W_OK, AT_EACCESS) == 0 &&
                     faccessat(AT_FDCWD, path, W_OK, AT_EACCESS) == 0;
    free(path);
    return can_write;
}

/* Once, where each request would otherwise make a copy of its own. */
static bool copy_current(const char *folder, const char *scratch, const struct config *config,
                         struct error *error)
{
    char *link_path = memory_format("%s/clips", scratch);
    char *absolute = realpath(folder, NULL);
    char *clips_path = memory_format("%s/clips", absolute ? absolute : folder);
    bool is_copied = store_copy_current(folder, scratch, config, error) &&
                     (symlink(clips_path, link_path) == 0 ||
                      error_set(error, "%s: %s", link_path, strerror(errno)));
    free(clips_path);
    free(absolute);
    free(link_path);
    return is_copied;
}

static void warn_if_unfinished(const char *folder)
{
    struct error error;
    struct database *database =
        store_is_outdated(folder) ? NULL : database_open_to_read(folder, &error);
    if (database && !stored_check_finished(database, folder, &error))
        log_warning("%s", error.message);
    database_close(database);
}

/* The page and the socket keep their addresses from one result to the next. */
static bool serve_each_result(struct config *config, struct daemon_plan plan, struct error *error)
{
    struct handover handover = {0};
    plan.handover = &handover;
    bool is_well = daemon_run(&plan, error);
    while (is_well && handover.job) {
        is_well = results_take_next(config->state_dir, error);
        if (!is_well || signals_have_stopped())
            break;
        if (handover.http_listen[0])
            memcpy(config->http_listen, handover.http_listen, sizeof config->http_listen);
        plan.show_link = NULL;
        is_well = daemon_run(&plan, error);
    }
    free(handover.job);
    return is_well;
}

bool folder_serve(const char *folder, struct config *config, struct daemon_plan plan,
                  struct error *error)
{
    struct temporary_folder scratch;
    if (!store_is_in(folder, error) || !temporary_folder_make(&scratch, error))
        return false;
    warn_if_unfinished(folder);
    plan.config = config;
    plan.serves_results = true;
    plan.is_read_only = !is_writable(folder);
    if (plan.is_read_only)
        log_info("%s is read-only, so nothing can be edited", folder);
    bool needs_copy = plan.is_read_only && store_is_behind(folder);
    config->n_cages = 0;
    config->mqtt.broker[0] = '\0';
    snprintf(config->state_dir, sizeof config->state_dir, "%s", needs_copy ? scratch.path : folder);
    snprintf(config->socket, sizeof config->socket, "%s/squeakd.sock", scratch.path);
    bool is_served = (!needs_copy || copy_current(folder, scratch.path, config, error)) &&
                     serve_each_result(config, plan, error);
    temporary_folder_remove(&scratch);
    return is_served;
}

/* NULL if the folder cannot be used. */
static cJSON *answer(const char *folder, const struct config *config, const struct request *request,
                     struct progress *progress, struct error *error)
{
    /* Opening to write would make one. */
    if (!store_is_in(folder, error))
        return NULL;
    warn_if_unfinished(folder);
    bool only_reads = handler_needs_no_writer(request->type);
    struct engine_options options = {.folder = folder,
                                     .mode = only_reads ? ENGINE_READ_ONLY : ENGINE_BATCH_QUIET,
                                     .clock = system_clock,
                                     .keeps_table = true};
    struct engine *engine = engine_open(config, options, error);
    if (!engine)
        return NULL;
    cJSON *reply = handle_request(engine, request, progress);
    if (engine_close(engine, error))
        return reply;
    cJSON_Delete(reply);
    return NULL;
}

/* Only the parts of one change may take several lines. */
static bool parse_lines(const char *line, struct request *request, struct refusal *refusal)
{
    struct clock_change held = {0};
    enum part_outcome outcome = PART_IS_HELD;
    for (*request = (struct request){0}; outcome == PART_IS_HELD; line += *line == '\n') {
        size_t bytes = strcspn(line, "\n");
        request_free(request);
        outcome = request_parse(line, bytes, request, refusal)
                      ? request_join_parts(&held, request, refusal)
                      : PART_IS_REFUSED;
        line += bytes;
    }
    clock_change_free(&held);
    return outcome == REQUEST_IS_WHOLE;
}

cJSON *folder_answer(const char *folder, const struct config *config, const char *line,
                     struct progress *progress, struct error *error)
{
    struct request request;
    struct refusal refusal;
    cJSON *reply = parse_lines(line, &request, &refusal)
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
