#include "daemon/study/digest.h"
#include "daemon/cli/client.h"
#include "daemon/notify/post.h"
#include "daemon/socket/socket.h"
#include "daemon/system/clock.h"
#include "proto/timestamp.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

enum {
    STATUS_TIMEOUT_S = 5,
};

/* A day runs from one local midnight to the next, and so has 23 or 25 hours twice a year. */
static bool read_day(const char *text, struct digest_options *options, struct error *error)
{
    options->from_s = options->to_s = NAN;
    if (!text)
        return true;
    options->from_s = strcasecmp(text, "today") == 0       ? midnight_near_s(options->now_s, 0)
                      : strcasecmp(text, "yesterday") == 0 ? midnight_near_s(options->now_s, -1)
                                                           : day_parse_typed(text);
    if (isnan(options->from_s))
        return error_set(
            error, "--day is \"%.40s\", but must be like 2026-01-05, today or yesterday", text);
    options->to_s = midnight_near_s(options->from_s, 1);
    return true;
}

/* Returns a JSON null if no daemon answers. */
static cJSON *ask_status(const struct invocation *invocation, const struct config *config)
{
    int probe = socket_connect(config->socket, &(struct error){0});
    if (probe < 0)
        return cJSON_CreateNull();
    close(probe);
    struct client client = {.timeout_s = STATUS_TIMEOUT_S};
    bool has_answered = client_ask(&client, invocation, json_typed("status")) == EXIT_OK;
    cJSON *status = has_answered ? cJSON_Duplicate(client.reply, true) : cJSON_CreateNull();
    client_close(&client);
    return status;
}

static void print_digest(const struct digest *digest, bool wants_json)
{
    if (!wants_json) {
        printf("%s\n\n%s", digest->title, digest->text);
        return;
    }
    const cJSON *notice;
    cJSON_ArrayForEach (notice, digest->notices) {
        char *line = cJSON_PrintUnformatted(notice);
        puts(line);
        free(line);
    }
}

static enum exit_status give_digest(const struct invocation *invocation, struct config *config)
{
    struct error error;
    const char *from = option_text(invocation, "from");
    bool posts = option_text(invocation, "post");
    struct digest_options options = {from ? from : config->state_dir, config,
                                     clock_wall_s(system_clock)};
    if (!read_day(option_text(invocation, "day"), &options, &error) ||
        (posts && !notify_check(&config->notify, &error)))
        return misconfigured(&error);
    if (posts && !notify_is_on(&config->notify))
        return wrong_call(invocation, "--post needs a url or url_file in [notify]");
    if (from)
        config->n_cages = 0;
    cJSON *status = !from && isnan(options.from_s) ? ask_status(invocation, config) : NULL;
    options.status = status;

    struct digest digest;
    bool is_done = digest_make(options, &digest, &error);
    if (is_done)
        print_digest(&digest, option_text(invocation, "json"));
    if (is_done && posts) {
        char *title = memory_format("%s, %s", config->host, digest.title);
        is_done = notify_post_and_wait(&config->notify, title, digest.text, &error);
        free(title);
    }
    digest_free(&digest);
    cJSON_Delete(status);
    return is_done ? EXIT_OK : failed(&error);
}

static enum exit_status digest(const struct invocation *invocation)
{
    struct error error;
    if (invocation->n_arguments)
        return wrong_call(invocation, "name a folder with --from, and a day with --day");
    bool needs_file = !option_text(invocation, "from") || option_text(invocation, "post");
    struct config *config =
        config_load(&invocation->config, needs_file ? CONFIG_FOR_CLIENT : CONFIG_IF_GIVEN, &error);
    if (!config)
        return misconfigured(&error);
    enum exit_status status = give_digest(invocation, config);
    config_destroy(config);
    return status;
}

const struct command digest_command = {
    .name = "digest",
    .arguments = "",
    .summary = "Sum up a day of every cage: coverage, calls, notices, faults, triggers and disk",
    .details = "Without --day it gives the last 24 hours, or the last that were recorded in files.",
    .options = {{"from", "DIR", "the output of analyze; by default the daemon's store"},
                {"day", "DATE", "such as 2026-01-05 or yesterday, in local time"},
                {"json", NULL, "print only the notices, each as a line of JSON"},
                {"post", NULL, "also post it to the URL of [notify]"}},
    .run = digest};
