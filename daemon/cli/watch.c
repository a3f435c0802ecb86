/* The commands that look at a running daemon. */
#include "core/memory.h"
#include "daemon/cli/client.h"
#include "daemon/cli/readable.h"
#include "daemon/system/clock.h"
#include "daemon/system/log.h"
#include "proto/timestamp.h"

#include <stdlib.h>
#include <string.h>

enum {
    STATUS_TIMEOUT_S = 5,
};

static void print_number(const cJSON *cage, const char *key, double scale, int width, int decimals)
{
    if (isnan(json_number(cage, key)))
        printf("%*s", width, "-");
    else
        printf("%*.*f", width, decimals, scale * json_number(cage, key));
}

static void print_last_call(const cJSON *cage)
{
    double time_s;
    char text[32] = "-";
    if (timestamp_parse(text_or(cage, "last_call", ""), &time_s)) {
        double ago_s = fmax(0, clock_wall_s(system_clock) - time_s);
        snprintf(text, sizeof text, "%.0f %s ago",
                 ago_s / (ago_s < 120    ? 1
                          : ago_s < 7200 ? 60
                                         : 3600),
                 ago_s < 120    ? "s"
                 : ago_s < 7200 ? "min"
                                : "h");
    }
    printf("%13s", text);
}

static bool is_cut_off(const cJSON *reply)
{
    return json_field(reply, "broker") && !json_flag(json_field(reply, "broker"), "connected");
}

static void print_status(const cJSON *reply)
{
    const cJSON *cage;
    printf("%-16s%-14s%12s%9s%11s%13s%12s%12s\n", "cage", "state", "level dBFS", "calls",
           "calls/min", "last call", "coverage %", "backlog ms");
    cJSON_ArrayForEach (cage, json_field(reply, "cages")) {
        printf("%-15s %-14s", text_or(cage, "cage", ""), text_or(cage, "state", ""));
        print_number(cage, "level_dbfs", 1, 12, 1);
        print_number(cage, "calls", 1, 9, 0);
        print_number(cage, "calls_per_min", 1, 11, 1);
        print_last_call(cage);
        print_number(cage, "coverage", 100, 12, 1);
        print_number(cage, "backlog_ms", 1, 12, 0);
        putchar('\n');
    }
    cJSON_ArrayForEach (cage, json_field(reply, "cages"))
        if (json_text(cage, "advice"))
            printf("\n%s: %s %s\n", text_or(cage, "cage", ""), json_text(cage, "advice"),
                   text_or(cage, "detail", ""));
    const cJSON *broker = json_field(reply, "broker");
    if (broker)
        printf("\nbroker: %s; %.0f messages wait\n", text_or(broker, "detail", "connected"),
               json_number(broker, "unsent"));
}

static enum exit_status status(const struct invocation *invocation)
{
    struct client client;
    cJSON *reply;
    enum exit_status result =
        client_ask(&client, invocation, json_typed("status"), STATUS_TIMEOUT_S, &reply);
    if (result != EXIT_OK)
        return result;
    if (option_text(invocation, "json"))
        puts(client.line);
    else
        print_status(reply);
    const cJSON *cage;
    cJSON_ArrayForEach (cage, json_field(reply, "cages"))
        if (strcmp(text_or(cage, "state", ""), "ok") != 0)
            result = EXIT_FAILED;
    if (is_cut_off(reply))
        result = EXIT_FAILED;
    cJSON_Delete(reply);
    client_close(&client);
    return result;
}

const struct command status_command = {
    .name = "status",
    .arguments = "",
    .summary = "Show how each cage is",
    .details =
        "Counts are since the cage was started. The exit status is 1 if any cage is unwell,\n"
        "or the broker is not connected.",
    .options = {{"json", NULL, "print the daemon's reply"}},
    .run = status};

static void add_list(cJSON *request, const char *key, const char *text)
{
    if (!text)
        return;
    cJSON *list = cJSON_AddArrayToObject(request, key);
    char *copy = memory_text(text);
    for (char *rest = copy; rest;)
        cJSON_AddItemToArray(list, cJSON_CreateString(strsep(&rest, ",")));
    free(copy);
}

static enum exit_status watch(const struct invocation *invocation)
{
    bool as_json = option_text(invocation, "json");
    const char *topics = option_text(invocation, "topics");
    double after = NAN;
    struct error error;
    if (!option_number(invocation, "after", 0, JSON_MAX_WHOLE, &after, &error))
        return misconfigured(&error);
    cJSON *request = json_typed("subscribe");
    add_list(request, "topics", topics || as_json ? topics : "call,dictionary,gap,health");
    add_list(request, "cages", option_text(invocation, "cages"));
    if (!isnan(after))
        cJSON_AddNumberToObject(request, "after", after);

    struct client client;
    cJSON *reply;
    enum exit_status result = client_ask(&client, invocation, request, 0, &reply);
    if (result != EXIT_OK)
        return result;
    cJSON_Delete(reply);
    static const char error_start[] = "{\"type\":\"error\"";
    while (result == EXIT_OK && client_read(&client) && !ferror(stdout)) {
        if (strncmp(client.line, error_start, strlen(error_start)) == 0) {
            reply = cJSON_Parse(client.line);
            result = status_of_reply(reply);
            cJSON_Delete(reply);
        } else if (as_json) {
            puts(client.line);
        } else {
            print_readable(client.line);
        }
        fflush(stdout);
    }
    if (result == EXIT_OK)
        log_info("the daemon has stopped");
    client_close(&client);
    return result;
}

const struct command watch_command = {
    .name = "watch",
    .arguments = "",
    .summary = "Follow a running daemon's events",
    .details = NULL,
    .options = {{"json", NULL, "print them as they come, and all topics unless told"},
                {"topics", "LIST", "of onset, call, map, dictionary, gap and health, with commas"},
                {"cages", "LIST", "only these"},
                {"after", "SEQ", "first replay the stored events after this one"}},
    .run = watch};
