#include "daemon/cli/client.h"
#include "daemon/cli/readable.h"
#include "proto/timestamp.h"

static enum exit_status pause_or_resume(const struct invocation *invocation)
{
    struct error error;
    double minutes = NAN;
    bool pauses = invocation->command == &pause_command;
    if (invocation->n_arguments != 1)
        return wrong_call(invocation, "name the cages, with commas between");
    if (pauses && !option_number(invocation, "minutes", 1, 7 * 24 * 60, &minutes, &error))
        return misconfigured(&error);
    cJSON *request = json_typed(invocation->command->name);
    cJSON_AddItemToObject(request, "cages", json_split(invocation->arguments[0]));
    if (!isnan(minutes))
        cJSON_AddNumberToObject(request, "minutes", minutes);
    struct client client = {0};
    enum exit_status status = client_ask(&client, invocation, request);
    double until_s;
    if (status == EXIT_OK && pauses &&
        timestamp_parse(text_or(client.reply, "until", ""), &until_s))
        printf("Paused until %s, or until \"squeakd resume\".\n", timestamp_in_words(until_s).text);
    client_close(&client);
    return status;
}

const struct command pause_command = {
    .name = "pause",
    .arguments = "CAGE[,CAGE...]",
    .summary = "Stop listening to cages for a while, as for cleaning",
    .details = "That time is a gap. The cages resume by themselves.",
    .options = {{"minutes", "N", "for how long (60)"}},
    .run = pause_or_resume};

const struct command resume_command = {.name = "resume",
                                       .arguments = "CAGE[,CAGE...]",
                                       .summary = "Listen to paused cages again",
                                       .run = pause_or_resume};
