#include "proto/request_fields.h"

#include "core/memory.h"
#include "core/text.h"
#include "proto/metadata.h"

#include <stdio.h>
#include <string.h>

static const double max_time_s = 1e9;

bool read_span(const cJSON *json, struct interval *span, struct refusal *refusal)
{
    *span = (struct interval){0, max_time_s};
    return read_number(json, "from_s", 0, max_time_s, &span->onset_s, refusal) &&
           read_number(json, "to_s", 0, max_time_s, &span->offset_s, refusal) &&
           (span->onset_s < span->offset_s ||
            refuse(refusal, "bad_field", "to_s must be after from_s"));
}

bool read_undo(const cJSON *json, struct request *request, struct refusal *refusal)
{
    return read_whole(json, "recording", 1, JSON_MAX_WHOLE, &request->stretch.recording, refusal) &&
           read_flag(json, "anyones", &request->undoes_anyones, refusal) &&
           (!request->stretch.recording || !request->dictionary[0] ||
            refuse(refusal, "bad_field", "give a recording or a dictionary, and not both"));
}

bool read_stretch(const cJSON *json, struct request *request, struct refusal *refusal)
{
    struct stretch_query *stretch = &request->stretch;
    return read_whole(json, "recording", 1, JSON_MAX_WHOLE, &stretch->recording, refusal) &&
           read_span(json, &stretch->span, refusal) &&
           read_flag(json, "backwards", &stretch->backwards, refusal) &&
           read_flag(json, "hit", &stretch->wants_hit, refusal) &&
           read_text(json, "path", stretch->path, sizeof stretch->path, refusal) &&
           (stretch->recording || refuse(refusal, "bad_field", "say which recording")) &&
           (request->type != REQUEST_LOCATE || stretch->path[0] == '/' ||
            refuse(refusal, "bad_field", "give a whole path, which begins with /"));
}

/* Each between spaces. All are needed, but for the name of a call that is added. */
static const char *const action_fields[CORRECT_RELABEL] = {
    [CORRECT_ADD] = " recording from_s to_s ",
    [CORRECT_DELETE] = " call ",
    [CORRECT_MOVE] = " call from_s to_s ",
    [CORRECT_SPLIT] = " call at_s ",
    [CORRECT_JOIN] = " call target ",
    [CORRECT_NAME] = " call name ",
    [CORRECT_REJECT] = " call ",
    [CORRECT_ACCEPT] = " call ",
    [CORRECT_CHECK] = " recording from_s to_s ",
    [CORRECT_UNCHECK] = " recording from_s to_s ",
};

static bool has_fields_of(const cJSON *json, enum correction_action action)
{
    static const char *const keys[] = {"recording", "call", "target", "from_s",
                                       "to_s",      "at_s", "name"};
    for (size_t i = 0; i < sizeof keys / sizeof *keys; i++) {
        bool is_optional = action == CORRECT_ADD && strcmp(keys[i], "name") == 0;
        bool is_given = json_field(json, keys[i]) ||
                        (strcmp(keys[i], "call") == 0 && json_field(json, "calls"));
        if (!is_optional && is_given != text_lists_word(action_fields[action], keys[i]))
            return false;
    }
    return true;
}

static bool read_many_calls(const cJSON *json, struct request *request, struct refusal *refusal)
{
    const cJSON *list = json_field(json, "calls"), *item;
    enum correction_action action = request->correction.action;
    if (!list)
        return true;
    if (json_field(json, "call") || (action != CORRECT_DELETE && action != CORRECT_NAME &&
                                     action != CORRECT_REJECT && action != CORRECT_ACCEPT))
        return refuse(refusal, "bad_field",
                      "calls stands in place of call, for delete, name, reject and accept");
    int count = cJSON_IsArray(list) ? cJSON_GetArraySize(list) : 0;
    if (count < 1 || count > MAX_PAGE_CALLS)
        return refuse(refusal, "bad_field", "calls must be a list of 1 to %d calls",
                      MAX_PAGE_CALLS);
    request->calls = NEW_ARRAY(uint64_t, (size_t)count);
    cJSON_ArrayForEach (item, list) {
        if (!json_is_whole(item, 1, JSON_MAX_WHOLE))
            return refuse(refusal, "bad_field", "calls must hold only the numbers of calls");
        size_t index = 0;
        while (index < request->n_calls && request->calls[index] != (uint64_t)item->valuedouble)
            index++;
        request->calls[index] = (uint64_t)item->valuedouble;
        request->n_calls += index == request->n_calls;
    }
    return true;
}

bool read_correct(const cJSON *json, struct request *request, struct refusal *refusal)
{
    struct wanted_correction *wanted = &request->correction;
    const char *action = json_text(json, "action");
    while (wanted->action < CORRECT_RELABEL &&
           !(action && strcmp(action, correction_action_names[wanted->action]) == 0))
        wanted->action++;
    if (wanted->action == CORRECT_RELABEL)
        return refuse(refusal, "bad_field",
                      "action must be add, delete, move, split, join, name, reject, accept, "
                      "check or uncheck");
    const char *fields = action_fields[wanted->action];
    if (!has_fields_of(json, wanted->action))
        return refuse(refusal, "bad_field", "%s takes these fields:%.*s", action,
                      (int)strlen(fields) - 1, fields);
    char name[TYPE_NAME_BYTES] = "";
    bool valid = read_many_calls(json, request, refusal) &&
                 read_whole(json, "recording", 1, JSON_MAX_WHOLE, &wanted->recording, refusal) &&
                 read_whole(json, "call", 1, JSON_MAX_WHOLE, &wanted->call, refusal) &&
                 read_whole(json, "target", 1, JSON_MAX_WHOLE, &wanted->target, refusal) &&
                 read_span(json, &wanted->span, refusal) &&
                 read_number(json, "at_s", 0, max_time_s, &wanted->at_s, refusal) &&
                 read_text(json, "name", name, sizeof name, refusal);
    snprintf(wanted->name, sizeof wanted->name, "%s", text_trim(name));
    return valid;
}

bool read_grid(const cJSON *json, struct request *request, struct refusal *refusal)
{
    static const char *const orders[N_GRID_ORDERS] = {"type", "doubt", "likeness"};
    struct grid_query *grid = &request->grid;
    const char *order = json_field(json, "order") ? json_text(json, "order") : orders[0];
    while (grid->order < N_GRID_ORDERS && !(order && strcmp(order, orders[grid->order]) == 0))
        grid->order++;
    if (grid->order == N_GRID_ORDERS)
        return refuse(refusal, "bad_field", "order must be type, doubt or likeness");
    const cJSON *after = json_field(json, "after");
    const cJSON *rank = cJSON_GetArrayItem(after, 0), *call = cJSON_GetArrayItem(after, 1);
    if (after && !(cJSON_IsNumber(rank) && json_is_whole(call, 1, JSON_MAX_WHOLE)))
        return refuse(refusal, "bad_field", "after must be that of the page before");
    grid->after = after ? (struct ranked_call){rank->valuedouble, (uint64_t)call->valuedouble}
                        : (struct ranked_call){-INFINITY};
    return read_calls(json, request, refusal) &&
           read_whole(json, "like", 1, JSON_MAX_WHOLE, &grid->like, refusal) &&
           (!grid->like == (grid->order != GRID_BY_LIKENESS) ||
            refuse(refusal, "bad_field", "the order likeness, and no other, takes like"));
}

bool read_set_keys(const cJSON *json, struct request *request, struct refusal *refusal)
{
    const cJSON *list = json_field(json, "recordings"), *item;
    refusal->code = "bad_field";
    if (!cJSON_IsArray(list))
        return error_set(&refusal->error, "recordings must be a list");
    request->keys = cJSON_CreateArray();
    cJSON_ArrayForEach (item, list) {
        const cJSON *recording = json_field(item, "recording");
        if (!json_is_whole(recording, 1, JSON_MAX_WHOLE) || !json_field(item, "metadata"))
            return error_set(&refusal->error, "each of recordings has a recording and metadata");
        cJSON *own = json_append_object(request->keys);
        cJSON_AddNumberToObject(own, "recording", recording->valuedouble);
        cJSON *metadata = cJSON_AddObjectToObject(own, "metadata");
        if (!metadata_add_all(metadata, json_field(item, "metadata"), &refusal->error))
            return false;
        if (json_field(metadata, "start"))
            return error_set(&refusal->error,
                             "a file's start cannot be changed here; give it in the sheet of "
                             "analyze --force");
    }
    return true;
}
