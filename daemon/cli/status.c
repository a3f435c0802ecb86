#include "proto/status.h"
#include "daemon/cli/client.h"
#include "daemon/cli/readable.h"
#include "daemon/system/clock.h"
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

static bool is_well(const cJSON *reply)
{
    const cJSON *cage;
    cJSON_ArrayForEach (cage, json_field(reply, "cages"))
        if (strcmp(text_or(cage, "state", ""), "ok") != 0 &&
            strcmp(text_or(cage, "state", ""), "paused") != 0)
            return false;
    return !json_field(reply, "broker") || json_flag(json_field(reply, "broker"), "connected");
}

static void print_neighbours(const cJSON *reply)
{
    const char *heading = "\nOverheard, and not counted:\n";
    const cJSON *cage;
    cJSON_ArrayForEach (cage, json_field(reply, "cages")) {
        const cJSON *hears = json_field(cage, "hears");
        if (!cJSON_GetArraySize(hears))
            continue;
        printf("%s%-15s hears", heading, text_or(cage, "cage", ""));
        heading = "";
        const cJSON *other;
        cJSON_ArrayForEach (other, hears)
            printf(" %s %.0f dB down (%.0f sounds)%c", text_or(other, "cage", ""),
                   json_number(other, "down_db"), json_number(other, "calls"),
                   other->next ? ',' : '\n');
    }
}

static void print_triggers(const cJSON *reply)
{
    bool has_heading = false;
    const cJSON *cage;
    cJSON_ArrayForEach (cage, json_field(reply, "cages")) {
        const cJSON *trigger;
        cJSON_ArrayForEach (trigger, json_field(cage, "triggers")) {
            if (!has_heading)
                printf("\n%-16s%-16s%-14s%9s%9s%13s\n", "cage", "trigger", "state", "hits",
                       "catches", "undelivered");
            has_heading = true;
            printf("%-15s %-15s %-14s", text_or(cage, "cage", ""), text_or(trigger, "trigger", ""),
                   text_or(trigger, "state", ""));
            print_number(trigger, "hits", 1, 9, 0);
            print_number(trigger, "catches", 1, 9, 0);
            print_number(trigger, "undelivered", 1, 13, 0);
            printf("%s%s\n", json_text(trigger, "detail") ? "  " : "",
                   text_or(trigger, "detail", ""));
        }
    }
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
    print_triggers(reply);
    print_neighbours(reply);
    cJSON_ArrayForEach (cage, json_field(reply, "cages"))
        if (json_text(cage, "advice"))
            printf("\n%s: %s %s\n", text_or(cage, "cage", ""), json_text(cage, "advice"),
                   text_or(cage, "detail", ""));
    const cJSON *job;
    cJSON_ArrayForEach (job, json_field(reply, "jobs"))
        if (json_flag(job, "running"))
            printf("\nrelabel-all: %s, %.0f%% done\n", text_or(job, "stage", "starting"),
                   floor(100 * json_number(job, "done") / fmax(json_number(job, "total"), 1)));
        else
            puts("\nrelabel-all: waiting");
    const cJSON *broker = json_field(reply, "broker");
    if (broker)
        printf("\nbroker: %s; %.0f messages wait\n", text_or(broker, "detail", "connected"),
               json_number(broker, "unsent"));
    char *outlook = disk_outlook_sentence(reply_disk_outlook(reply));
    printf("\n%s\n", outlook);
    free(outlook);
}

static enum exit_status status(const struct invocation *invocation)
{
    struct client client = {.timeout_s = STATUS_TIMEOUT_S};
    enum exit_status result = client_ask(&client, invocation, json_typed("status"));
    if (result == EXIT_OK) {
        if (option_text(invocation, "json"))
            puts(client.line);
        else
            print_status(client.reply);
        result = is_well(client.reply) ? EXIT_OK : EXIT_FAILED;
    }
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
