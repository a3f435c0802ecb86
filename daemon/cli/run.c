#include "daemon/app/config_check.h"
#include "daemon/app/daemon.h"
#include "daemon/cli/command.h"

static struct config *reload(void *sources, struct error *error)
{
    return config_load_for_daemon(sources, error);
}

static enum exit_status run(const struct invocation *invocation)
{
    struct error error;
    struct config_sources sources = invocation->config;
    struct config *config = config_load_for_daemon(&sources, &error);
    struct daemon_plan plan = {.config = config, .reload = reload, .user = &sources};
    enum exit_status status = !config || !config_has_usable_cage(config, &error)
                                  ? misconfigured(&error)
                              : daemon_run(&plan, &error) ? EXIT_OK
                                                          : failed(&error);
    config_destroy(config);
    return status;
}

const struct command run_command = {
    .name = "run",
    .arguments = "",
    .summary = "Listen to the configured cages, in the foreground",
    .details = "Without --config it reads ~/.config/squeakd/squeakd.ini, or else "
               "/etc/squeakd/squeakd.ini.\n"
               "SIGHUP reloads the cages, and SIGTERM stops it.",
    .run = run};
