#include "daemon/app/demo.h"
#include "daemon/cli/command.h"
#include "daemon/cli/readable.h"
#include "daemon/system/log.h"

#include <poll.h>
#include <stdio.h>
#include <unistd.h>

/* On the daemon's loop, which a terminal that is paused must not hold up. */
static void show_event(struct listener *listener, struct message *message)
{
    (void)listener;
    if ((message->topic != TOPIC_CALL && message->topic != TOPIC_DICTIONARY) ||
        poll(&(struct pollfd){.fd = STDOUT_FILENO, .events = POLLOUT}, 1, 0) <= 0)
        return;
    print_readable(message->text);
    fflush(stdout);
}

static enum exit_status demo(const struct invocation *invocation)
{
    struct error error;
    struct config *config = demo_load_config(&invocation->config, &error);
    if (!config)
        return misconfigured(&error);
    log_info(
        "These cages and their past are simulated, and nothing is kept. Labels begin after %d calls. "
        "Ctrl-C stops.",
        config->dictionary.min_calls);
    struct listener printer = {.hear = show_event};
    bool is_well = demo_run(
        config, (struct daemon_plan){.listener = &printer, .show_link = print_line}, &error);
    config_destroy(config);
    return is_well ? EXIT_OK : failed(&error);
}

const struct command demo_command = {
    .name = "demo",
    .arguments = "",
    .summary = "Run the daemon on a simulated rack of mouse cages, with a week of past",
    .run = demo};
