#include "proto/request_fields.h"

#include "core/text.h"

#include <stdio.h>
#include <string.h>

static const double max_time_s = 1e9;

static bool read_span(const cJSON *json, struct interval *span, struct refusal *refusal)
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
        char spaced[16];
        snprintf(spaced, sizeof spaced, " %s ", keys[i]);
        bool is_optional = action == CORRECT_ADD && strcmp(keys[i], "name") == 0;
        if (!is_optional && !json_field(json, keys[i]) != !strstr(action_fields[action], spaced))
            return false;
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
    bool valid = read_whole(json, "recording", 1, JSON_MAX_WHOLE, &wanted->recording, refusal) &&
                 read_whole(json, "call", 1, JSON_MAX_WHOLE, &wanted->call, refusal) &&
                 read_whole(json, "target", 1, JSON_MAX_WHOLE, &wanted->target, refusal) &&
                 read_span(json, &wanted->span, refusal) &&
                 read_number(json, "at_s", 0, max_time_s, &wanted->at_s, refusal) &&
                 read_text(json, "name", name, sizeof name, refusal);
    snprintf(wanted->name, sizeof wanted->name, "%s", text_trim(name));
    return valid;
}
