#include "core/memory.h"
#include "daemon/cli/client.h"
#include "daemon/cli/readable.h"
#include "daemon/system/log.h"
#include "proto/timestamp.h"

#include <stdlib.h>
#include <string.h>

static void print_trials(const cJSON *reply)
{
    const cJSON *item;
    cJSON_ArrayForEach (item, json_field(reply, "trials")) {
        char *metadata = cJSON_PrintUnformatted(json_field(item, "metadata"));
        printf("%s  %-24s  %s  %s  %s  trial %.0f\n", text_or(item, "from", ""),
               text_or(item, "to", "running"), text_or(item, "cage", ""), text_or(item, "name", ""),
               metadata, json_number(item, "trial"));
        free(metadata);
    }
    cJSON_ArrayForEach (item, json_field(reply, "marks"))
        printf("%s  mark %-19.0f  %s  %s\n", text_or(item, "time", ""), json_number(item, "mark"),
               text_or(item, "cage", ""), text_or(item, "text", ""));
}

/* The words of an action are its name, its cages or its number, perhaps a text, and perhaps keys.
 */
static const struct trial_action {
    const char *word, *request;
    const char *subject, *text, *time; /* These name fields of the request; two may be NULL. */
    bool takes_keys;
} actions[] = {
    {"start", "start_trial", "cages", "name", "time", true},
    {"stop", "stop_trial", "cages", NULL, "time"},
    {"correct", "edit_trial", "trial", "name", "from", true},
    {"remove", "remove_trial", "trial"},
    {"mark", "mark", "cages", "text", "time"},
    {"unmark", "remove_mark", "mark"},
};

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
static cJSON *make_request(const struct trial_action *action, char *const *words, size_t count)
{
    bool is_of_cages = strcmp(action->subject, "cages") == 0;
    /* A correction may leave the name as it is. A key in its place is never taken for a name. */
    bool has_text = action->text && count > 2 && !(action->takes_keys && strchr(words[2], '='));
    if (action->text && is_of_cages && !has_text)
        return NULL;
    size_t n_fixed = 2 + has_text;
    if (count < n_fixed || (count > n_fixed && !action->takes_keys) ||
        (!is_of_cages && words[1][strspn(words[1], "0123456789")]))
        return NULL;
    cJSON *request = json_typed(action->request);
    cJSON_AddItemToObject(request, action->subject,
                          is_of_cages ? json_split(words[1])
                                      : cJSON_CreateNumber(strtod(words[1], NULL)));
    if (has_text)
        cJSON_AddStringToObject(request, action->text, words[2]);
    if (count == n_fixed || add_metadata(request, words + n_fixed, count - n_fixed))
        return request;
    cJSON_Delete(request);
    return NULL;
}

static bool add_time(cJSON *request, const char *field, const char *text)
{
    double time_s;
    if (!field || !(timestamp_parse(text, &time_s) || timestamp_parse_typed(text, &time_s)))
        return false;
    json_add_time(request, field, time_s);
    return true;
}

static enum exit_status trial(const struct invocation *invocation)
{
    const struct trial_action *action = NULL;
    for (size_t i = 0; invocation->n_arguments && i < COUNT_OF(actions); i++)
        action = strcmp(invocation->arguments[0], actions[i].word) == 0 ? &actions[i] : action;
    cJSON *request = !invocation->n_arguments ? json_typed("trials")
                     : action ? make_request(action, invocation->arguments, invocation->n_arguments)
                              : NULL;
    if (!request)
        return wrong_call(invocation,
                          "expected start CAGE NAME [KEY=VALUE...], stop CAGE, correct NUMBER "
                          "[NAME] [KEY=VALUE...], remove NUMBER, mark CAGE TEXT, or unmark NUMBER");
    const char *time = option_text(invocation, "time");
    const char *end = option_text(invocation, "end");
    bool corrects = action && strcmp(action->word, "correct") == 0;
    if ((time && !add_time(request, action ? action->time : NULL, time)) ||
        (end && !add_time(request, corrects ? "to" : NULL, end))) {
        cJSON_Delete(request);
        return wrong_call(invocation, "--time is for start, stop, correct and mark, and --end for "
                                      "correct; each must be like 2026-01-05T19:00:30");
    }
    if (option_text(invocation, "keep"))
        cJSON_AddTrueToObject(request, "keep_keys");
    if (option_text(invocation, "all"))
        cJSON_AddTrueToObject(request, "whole_animal");
    struct client client = {0};
    enum exit_status status = client_ask(&client, invocation, request);
    if (status == EXIT_OK)
        print_trials(client.reply);
    if (json_number(client.reply, "others") > 0)
        log_info("%.0f other trials in this cage have the same animal, and were left as they were; "
                 "correct one of them with --all to change them too",
                 json_number(client.reply, "others"));
    client_close(&client);
    return status;
}

const struct command trial_command = {
    .name = "trial",
    .arguments = "[ACTION]",
    .summary = "Start, stop and correct trials in a running daemon, or drop a time mark",
    .details =
        "Without an action it lists them, with their numbers. CAGES has commas between names.\n"
        "  start CAGES NAME [KEY=VALUE...]        such as animal=m17; ends the trial before it\n"
        "  stop CAGES\n"
        "  correct NUMBER [NAME] [KEY=VALUE...]   changes what you give; KEY= takes a key away\n"
        "  remove NUMBER\n"
        "  mark CAGES TEXT\n"
        "  unmark NUMBER",
    .options = {{"time", "TIME", "when it was, if not now; for correct, the start"},
                {"end", "TIME", "for correct, the end"},
                {"all", NULL,
                 "for correct, change those keys in all of the animal's trials in this cage"},
                {"keep", NULL, "for start, keep the other keys of each cage's last trial"}},
    .run = trial};
