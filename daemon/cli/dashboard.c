#include "daemon/analysis/results.h"
#include "daemon/app/daemon.h"
#include "daemon/cli/client.h"
#include "daemon/cli/load.h"
#include "daemon/store/open.h"
#include "daemon/system/files.h"
#include "daemon/system/log.h"

enum {
    TIMEOUT_S = 5,
};

static enum exit_status print_link(const struct invocation *invocation)
{
    struct client client;
    cJSON *reply;
    enum exit_status status =
        client_ask(&client, invocation, json_typed("status"), TIMEOUT_S, &reply);
    if (status != EXIT_OK)
        return status;
    if (json_text(reply, "dashboard"))
        puts(json_text(reply, "dashboard"));
    else
        status =
            failed(&(struct error){"the daemon serves no dashboard; see http.listen, and its log"});
    cJSON_Delete(reply);
    client_close(&client);
    return status;
}

/* Edits were made in the store, and the table must show them too. */
static bool refresh_table(const struct config *config, struct error *error)
{
    if (!results_has(config->state_dir, CALLS_FILE))
        return true;
    size_t n_calls;
    struct engine *engine =
        engine_open(config, config->state_dir, NULL, PACE_FILES_UNWATCHED, no_event_sink, error);
    bool is_written = engine && results_write_calls(engine, &n_calls, error);
    return engine_close(engine, error) && is_written;
}

/* A daemon without cages. */
static bool serve_folder(struct config *config, const char *folder, struct error *error)
{
    struct database *existing = database_open_to_read(folder, error);
    database_close(existing);
    char scratch[TEXT_BYTES / 2];
    if (!existing || !folder_make_temporary(scratch, sizeof scratch, error))
        return false;
    config->n_cages = 0;
    config->mqtt.broker[0] = '\0';
    snprintf(config->state_dir, sizeof config->state_dir, "%s", folder);
    snprintf(config->socket, sizeof config->socket, "%s/squeakd.sock", scratch);
    log_info("Open this link. Ctrl-C stops.");
    bool is_well = daemon_run(&(struct daemon_plan){.config = config, .prints_link = true}, error);
    folder_remove(scratch);
    return is_well && refresh_table(config, error);
}

static enum exit_status dashboard(const struct invocation *invocation)
{
    if (invocation->n_arguments > 1)
        return wrong_call(invocation, "name one folder, or none");
    if (!invocation->n_arguments)
        return print_link(invocation);
    struct error error;
    struct config *config = load_config(invocation, CONFIG_IF_GIVEN, &error);
    if (!config)
        return misconfigured(&error);
    bool is_well = serve_folder(config, invocation->arguments[0], &error);
    config_destroy(config);
    return is_well ? EXIT_OK : failed(&error);
}

const struct command dashboard_command = {
    .name = "dashboard",
    .arguments = "[DIR]",
    .summary = "Print the link to a running daemon's dashboard, or serve one for a folder",
    .details = "DIR is the output of analyze, or the state of a daemon that is not running.",
    .run = dashboard};
