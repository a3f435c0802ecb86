#include "daemon/app/folder.h"
#include "daemon/app/store_config.h"
#include "daemon/cli/client.h"
#include "daemon/cli/readable.h"
#include "daemon/system/log.h"

enum {
    TIMEOUT_S = 5,
};

static enum exit_status print_link(const struct invocation *invocation)
{
    struct client client = {.timeout_s = TIMEOUT_S};
    enum exit_status status = client_ask(&client, invocation, json_typed("status"));
    if (json_text(client.reply, "dashboard"))
        puts(json_text(client.reply, "dashboard"));
    else if (status == EXIT_OK)
        status =
            failed(&(struct error){"the daemon serves no dashboard; see http.listen, and its log"});
    client_close(&client);
    return status;
}

static void show_link(const char *link)
{
    log_info("Open this link. Ctrl-C stops.");
    print_line(link);
}

static enum exit_status dashboard(const struct invocation *invocation)
{
    if (invocation->n_arguments > 1)
        return wrong_call(invocation, "name one folder, or none");
    if (!invocation->n_arguments)
        return print_link(invocation);
    struct error error;
    struct config *config = config_load_for_store(&invocation->config, CONFIG_IF_GIVEN,
                                                  invocation->arguments[0], &error);
    if (!config)
        return misconfigured(&error);
    bool is_well = folder_serve(invocation->arguments[0], config,
                                (struct daemon_plan){.show_link = show_link}, &error);
    config_destroy(config);
    return is_well ? EXIT_OK : failed(&error);
}

const struct command dashboard_command = {
    .name = "dashboard",
    .arguments = "[DIR]",
    .summary = "Print the link to a running daemon's dashboard, or serve one for a folder",
    .details = "DIR is the output of analyze, or the state of a daemon that is not running.",
    .run = dashboard};
