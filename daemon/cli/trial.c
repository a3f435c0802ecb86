#include "core/memory.h"
#include "daemon/cli/client.h"
#include "daemon/cli/readable.h"
#include "proto/timestamp.h"

#include <stdlib.h>
#include <string.h>

static void print_trials(const cJSON *reply)
{
    const cJSON *item;
    cJSON_ArrayForEach (item, json_field(reply, "trials")) {
        char *metadata = cJSON_PrintUnformatted(json_field(item, "metadata"));
        printf("%s  %-24s  %s  %s  %s\n", text_or(item, "from", ""), text_or(item, "to", "running"),
               text_or(item, "cage", ""), text_or(item, "name", ""), metadata);
        free(metadata);
    }
    cJSON_ArrayForEach (item, json_field(reply, "marks"))
        printf("%s  mark %-19.0f  %s  %s\n", text_or(item, "time", ""), json_number(item, "mark"),
               text_or(item, "cage", ""), text_or(item, "text", ""));
}

static bool add_metadata(cJSON *request, char *const *pairs, size_t count)
{
    cJSON *metadata = cJSON_AddObjectToObject(request, "metadata");
    for (size_t i = 0; i < count; i++) {
        const char *equals = strchr(pairs[i], '=');
        if (!equals)
            return false;
        char *key = memory_format("%.*s", (int)(equals - pairs[i]), pairs[i]);
        cJSON_AddStringToObject(metadata, key, equals + 1);
        free(key);
    }
    return true;
}

/* NULL if the words make none. */
static cJSON *make_request(char *const *words, size_t count)
{
    if (!count)
        return json_typed("trials");
    if (strcmp(words[0], "unmark") == 0 && count == 2 &&
        !words[1][strspn(words[1], "0123456789")]) {
        cJSON *request = json_typed("remove_mark");
        cJSON_AddNumberToObject(request, "mark", strtod(words[1], NULL));
        return request;
    }
    bool starts = strcmp(words[0], "start") == 0 && count >= 3;
    bool marks = strcmp(words[0], "mark") == 0 && count == 3;
    if (!starts && !marks && !(strcmp(words[0], "stop") == 0 && count == 2))
        return NULL;
    cJSON *request = json_typed(starts ? "start_trial" : marks ? "mark" : "stop_trial");
    if (marks && strchr(words[1], ','))
        cJSON_AddItemToObject(request, "cages", json_split(words[1]));
    else
        cJSON_AddStringToObject(request, "cage", words[1]);
    if (starts || marks)
        cJSON_AddStringToObject(request, starts ? "name" : "text", words[2]);
    if (!starts || add_metadata(request, words + 3, count - 3))
        return request;
    cJSON_Delete(request);
    return NULL;
}

static enum exit_status trial(const struct invocation *invocation)
{
    const char *time = option_text(invocation, "time");
    double time_s;
    if (time && (!invocation->n_arguments || strcmp(invocation->arguments[0], "mark") != 0 ||
                 !timestamp_parse(time, &time_s)))
        return wrong_call(invocation, "--time is for a mark, and must be like 2026-01-05T19:00:30");
    cJSON *request = make_request(invocation->arguments, invocation->n_arguments);
    if (!request)
        return wrong_call(invocation,
                          "expected start CAGE NAME [KEY=VALUE...], stop CAGE, mark CAGE TEXT, "
                          "or unmark NUMBER");
    if (time)
        json_add_time(request, "time", time_s);
    struct client client = {0};
    enum exit_status status = client_ask(&client, invocation, request);
    if (status == EXIT_OK)
        print_trials(client.reply);
    client_close(&client);
    return status;
}

const struct command trial_command = {
    .name = "trial",
    .arguments = "[ACTION]",
    .summary = "Start and stop trials in a running daemon, or drop a time mark",
    .details =
        "Without an action it lists them.\n"
        "  start CAGE NAME [KEY=VALUE...]   such as animal=m17 genotype=ko; "
        "ends the trial before it\n"
        "  stop CAGE\n"
        "  mark CAGE[,CAGE...] TEXT\n"
        "  unmark NUMBER                    removes the mark that is listed with this number",
    .options = {{"time", "TIME", "when the mark was, if not now"}},
    .run = trial};
