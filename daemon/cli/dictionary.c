/* Shows and edits dictionaries, through a running daemon or in a folder. */
#include "core/memory.h"
#include "daemon/cli/client.h"
#include "daemon/cli/progress_bar.h"
#include "daemon/cli/readable.h"
#include "daemon/system/log.h"

#include <stdlib.h>
#include <string.h>

/* Each argument fills the field of that name. */
static const struct verb {
    const char *name, *type, *action;
    const char *fields[2];
} verbs[] = {
    {"show", "types", NULL, {0}},
    {"name", "edit", "name", {"label", "name"}},
    {"merge", "edit", "merge", {"label", "target"}},
    {"split", "edit", "split", {"label"}},
    {"reject", "edit", "reject", {"label"}},
    {"accept", "edit", "accept", {"label"}},
    {"name-call", "edit", "name", {"call", "name"}},
    {"relabel-call", "edit", "relabel", {"call", "target"}},
    {"reject-call", "edit", "reject", {"call"}},
    {"accept-call", "edit", "accept", {"call"}},
    {"freeze", "edit", "freeze", {0}},
    {"unfreeze", "edit", "unfreeze", {0}},
    {"undo", "undo", NULL, {0}},
    {"redo", "redo", NULL, {0}},
    {"relabel-all", "relabel_all", NULL, {0}},
    {"cancel", "cancel", NULL, {0}},
    {"export", "export", NULL, {0}},
};

static cJSON *make_request(const struct verb *verb, const struct invocation *invocation)
{
    cJSON *request = json_typed(verb->type);
    if (verb->action)
        json_add_text(request, "action", verb->action);
    if (option_text(invocation, "dictionary"))
        json_add_text(request, "dictionary", option_text(invocation, "dictionary"));
    if (strcmp(verb->type, "relabel_all") == 0)
        cJSON_AddTrueToObject(request, "progress");
    for (size_t i = 1; i < invocation->n_arguments; i++) {
        const char *field = verb->fields[i - 1];
        char *end;
        double number = strtod(invocation->arguments[i], &end);
        /* What should be a number and is not goes as text, and is refused with the reason. */
        if (strcmp(field, "name") == 0 || *end)
            cJSON_AddStringToObject(request, field, invocation->arguments[i]);
        else
            cJSON_AddNumberToObject(request, field, number);
    }
    return request;
}

static void print_type(const cJSON *entry)
{
    const char *stands_apart = !json_field(entry, "stands_apart") ? ""
                               : json_flag(entry, "stands_apart") ? "yes"
                                                                  : "no";
    printf("%7.0f%15.0f%14s  %s%s", json_number(entry, "label"), json_number(entry, "calls"),
           stands_apart, text_or(entry, "name", ""),
           json_flag(entry, "rejected") ? " (rejected)" : "");
    if (json_field(entry, "parted_from"))
        printf(" (parted from %.0f", json_number(entry, "parted_from"));
    if (json_field(entry, "parted_time"))
        printf(" on %.10s", text_or(entry, "parted_time", ""));
    puts(json_field(entry, "parted_from") ? ")" : "");
}

static void print_types(const cJSON *dictionaries)
{
    if (!cJSON_GetArraySize(dictionaries))
        log_info("There is no dictionary yet.");
    const cJSON *dictionary;
    cJSON_ArrayForEach (dictionary, dictionaries) {
        printf("%s, version %.0f%s%s\n  label  sampled calls  stands apart  name\n",
               text_or(dictionary, "dictionary", ""), json_number(dictionary, "version"),
               json_flag(dictionary, "provisional") ? ", provisional" : "",
               json_flag(dictionary, "frozen") ? ", frozen" : "");
        const cJSON *entry;
        cJSON_ArrayForEach (entry, json_field(dictionary, "entries"))
            print_type(entry);
    }
}

static void print_reply(cJSON *reply)
{
    if (json_field(reply, "dictionaries"))
        print_types(json_field(reply, "dictionaries"));
    if (json_field(reply, "redone"))
        log_info("Redid the edit: %s.", text_or(json_field(reply, "redone"), "action", ""));
    if (json_field(reply, "undone"))
        log_info("Undid the last edit: %s.", text_or(json_field(reply, "undone"), "action", ""));
    const cJSON *part;
    cJSON_ArrayForEach (part, json_field(reply, "parts"))
        log_info("Made label %d.", part->valueint);
    if (json_field(reply, "relabelled"))
        log_info("Relabelled %.0f calls.", json_number(reply, "relabelled"));
    if (json_field(reply, "cancelled"))
        log_info("Cancelled %.0f job%s.", json_number(reply, "cancelled"),
                 json_number(reply, "cancelled") == 1 ? "" : "s");
    if (json_field(reply, "file")) {
        char *text = json_finish(cJSON_DetachItemFromObjectCaseSensitive(reply, "file"));
        puts(text);
        free(text);
    }
}

static enum exit_status dictionary(const struct invocation *invocation)
{
    const char *name = invocation->n_arguments ? invocation->arguments[0] : "show";
    const struct verb *verb = verbs;
    while (verb < verbs + COUNT_OF(verbs) && strcmp(verb->name, name) != 0)
        verb++;
    if (verb == verbs + COUNT_OF(verbs))
        return wrong_call(invocation, "there is no action \"%s\"", name);
    size_t n_fields = (size_t) !!verb->fields[0] + !!verb->fields[1];
    if (invocation->n_arguments && invocation->n_arguments != 1 + n_fields)
        return wrong_call(invocation, "%s takes %zu argument%s", name, n_fields,
                          n_fields == 1 ? "" : "s");

    const char *folder = option_text(invocation, "from");
    if (strcmp(name, "cancel") == 0 && (folder || option_text(invocation, "dictionary")))
        return wrong_call(
            invocation,
            "cancel stops all the jobs of a running daemon, and takes no --from or --dictionary");

    struct progress_bar bar;
    progress_bar_start(&bar);
    struct client client = {.folder = folder, .progress = &bar.progress};
    enum exit_status status = client_ask(&client, invocation, make_request(verb, invocation));
    progress_bar_clear();
    if (status == EXIT_OK)
        print_reply(client.reply);
    client_close(&client);
    return status;
}

const struct command dictionary_command = {
    .name = "dictionary",
    .arguments = "[ACTION]",
    .summary = "Show, edit or export a dictionary",
    .details = "Actions:\n"
               "  show                      list the types (the default)\n"
               "  name LABEL NAME\n"
               "  merge LABEL INTO          treat two types as one\n"
               "  split LABEL               divide a type in two\n"
               "  reject LABEL              mark a type as noise; accept LABEL takes that back\n"
               "  name-call CALL NAME       give an example, whose name spreads to its like\n"
               "  relabel-call CALL LABEL\n"
               "  reject-call CALL          and accept-call CALL\n"
               "  undo                      take back the latest edit or correction\n"
               "  redo                      make it again\n"
               "  freeze                    stop learning; unfreeze goes on\n"
               "  relabel-all               label and name all old calls anew\n"
               "  cancel                    stop that, as Ctrl-C does; what is done stays\n"
               "  export                    print the dictionary as one file",
    .options = {{"dictionary", "NAME", "which one, by name or id, if there are several"},
                {"from", "DIR", "work on this folder, and not through a running daemon"}},
    .run = dictionary};
