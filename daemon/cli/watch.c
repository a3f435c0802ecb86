#include "core/memory.h"
#include "daemon/cli/client.h"
#include "daemon/cli/readable.h"

#include "daemon/system/log.h"

#include <stdlib.h>
#include <string.h>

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
    add_list(request, "topics",
             topics || as_json ? topics : "call,dictionary,gap,interference,trigger,health");
    add_list(request, "cages", option_text(invocation, "cages"));
    if (!isnan(after))
        cJSON_AddNumberToObject(request, "after", after);

    struct client client = {0};
    enum exit_status result = client_ask(&client, invocation, request);
    static const char error_start[] = "{\"type\":\"error\"";
    while (result == EXIT_OK && client_read(&client) && !ferror(stdout)) {
        if (strncmp(client.line, error_start, strlen(error_start)) == 0) {
            cJSON *reply = cJSON_Parse(client.line);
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
                {"topics", "LIST",
                 "such as onset, sounding, call, trigger, map, dictionary, gap and health"},
                {"cages", "LIST", "only these"},
                {"after", "SEQ", "first replay the stored events after this one"}},
    .run = watch};
