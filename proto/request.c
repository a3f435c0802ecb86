#include "proto/request.h"

#include "config/settings.h"
#include "core/memory.h"
#include "core/text.h"

#include "proto/metadata.h"
#include "proto/request_fields.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

const char *const action_names[N_ACTIONS] = {"name",    "merge",  "reject",   "accept",
                                             "relabel", "freeze", "unfreeze", "split"};

static bool refuse_topic(const char *name, struct refusal *refusal)
{
    char list[16 * N_TOPICS] = "";
    for (size_t topic = 0; topic < N_TOPICS; topic++)
        snprintf(list + strlen(list), sizeof list - strlen(list), "%s%s", topic ? ", " : "",
                 topic_names[topic]);
    return refuse(refusal, "unknown_topic", "there is no topic \"%.40s\"; the topics are %s", name,
                  list);
}

static bool read_topics(const cJSON *topics, bool *wanted, struct refusal *refusal)
{
    if (topics && !cJSON_IsArray(topics))
        return refuse(refusal, "bad_field", "topics must be a list of names");
    for (size_t topic = 0; topic < N_TOPICS; topic++)
        wanted[topic] = !topics && topic != TOPIC_SPECTRUM && topic != TOPIC_SOUNDING &&
                        topic != TOPIC_MAP_SUMMARY;
    const cJSON *item;
    cJSON_ArrayForEach (item, topics) {
        const char *name = cJSON_IsString(item) ? item->valuestring : "";
        if (topic_named(name) == TOPIC_NONE)
            return refuse_topic(name, refusal);
        wanted[topic_named(name)] = true;
    }
    wanted[TOPIC_TRIGGER_RETRACT] |= wanted[TOPIC_TRIGGER];
    return true;
}

static bool read_subscribe(const cJSON *json, struct request *request, struct refusal *refusal)
{
    struct subscription *subscription = &request->subscription;
    const cJSON *cages = json_field(json, "cages");
    int n_cages = cJSON_GetArraySize(cages);
    if (cages && (!cJSON_IsArray(cages) || n_cages < 1 || n_cages > MAX_CAGES))
        return refuse(refusal, "bad_field", "cages must be a list of 1 to %d names", MAX_CAGES);
    const cJSON *item;
    cJSON_ArrayForEach (item, cages) {
        if (!cJSON_IsString(item) || !is_dotted_name(item->valuestring, CAGE_BYTES))
            return refuse(refusal, "bad_field", "a cage's name has %s", NAME_RULE);
        snprintf(subscription->cages[subscription->n_cages++], CAGE_BYTES, "%s", item->valuestring);
    }
    subscription->replays = json_field(json, "after");
    return read_topics(json_field(json, "topics"), subscription->topics, refusal) &&
           read_whole(json, "after", 0, JSON_MAX_WHOLE, &subscription->after_seq, refusal);
}

bool read_calls(const cJSON *json, struct request *request, struct refusal *refusal)
{
    struct call_query *query = &request->query;
    *query = (struct call_query){.from_s = -INFINITY,
                                 .to_s = INFINITY,
                                 .metadata = cJSON_CreateObject(),
                                 .asks_outlier = json_field(json, "outlier"),
                                 .min_snr_db = NAN,
                                 .max_snr_db = NAN,
                                 .by_time = json_flag(json, "by_time"),
                                 .newest_first = json_flag(json, "newest_first"),
                                 .wants_count = json_flag(json, "count")};
    uint64_t limit = 100;
    refusal->code = "bad_field";
    bool valid = read_whole(json, "recording", 1, JSON_MAX_WHOLE, &query->recording, refusal) &&
                 metadata_add_all(query->metadata, json_field(json, "metadata"), &refusal->error) &&
                 read_flag(json, "outlier", &query->is_outlier, refusal) &&
                 read_number(json, "min_snr_db", -200, 200, &query->min_snr_db, refusal) &&
                 read_number(json, "max_snr_db", -200, 200, &query->max_snr_db, refusal) &&
                 read_text(json, "cage", query->cage, sizeof query->cage, refusal) &&
                 read_time(json, "from", &query->from_s, refusal) &&
                 read_time(json, "to", &query->to_s, refusal) &&
                 read_label(json, "label", &query->label, refusal) &&
                 read_span(json, &query->span, refusal) &&
                 read_whole(json, "next", 1, JSON_MAX_WHOLE, &query->next, refusal) &&
                 read_whole(json, "limit", 1, MAX_PAGE_CALLS, &limit, refusal);
    query->limit = (size_t)limit;
    return valid;
}

static bool read_of_cage(const cJSON *json, struct request *request, struct refusal *refusal)
{
    return read_calls(json, request, refusal) &&
           (request->query.cage[0] || refuse(refusal, "bad_field", "say which cage"));
}

static bool read_call_number(const cJSON *json, struct request *request, struct refusal *refusal)
{
    return read_whole(json, "call", 1, JSON_MAX_WHOLE, &request->call, refusal) &&
           (request->call || refuse(refusal, "bad_field", "say which call"));
}

static bool read_mark_number(const cJSON *json, struct request *request, struct refusal *refusal)
{
    return read_whole(json, "mark", 1, JSON_MAX_WHOLE, &request->mark, refusal) &&
           (request->mark || refuse(refusal, "bad_field", "say which mark"));
}

static bool read_job(const cJSON *json, struct request *request, struct refusal *refusal)
{
    request->drops_model = cJSON_IsFalse(json_field(json, "model"));
    return read_flag(json, "progress", &request->wants_progress, refusal) &&
           read_flag(json, "model", &request->uses_model, refusal);
}

static bool read_rack(const cJSON *json, struct request *request, struct refusal *refusal)
{
    struct rack_query *query = &request->rack;
    *query = (struct rack_query){.days = 7, .to_s = NAN};
    return read_text(json, "cage", query->cage, sizeof query->cage, refusal) &&
           read_number(json, "days", 1, 31, &query->days, refusal) &&
           read_time(json, "to", &query->to_s, refusal) &&
           read_number(json, "utc_offset_min", -1440, 1440, &query->utc_offset_min, refusal);
}

/* What the action lacks, or NULL. */
static const char *missing_from(const struct edit *edit, bool has_name)
{
    bool has_one_subject = !edit->label != !edit->call;
    switch (edit->action) {
    case ACTION_NAME:
        return has_one_subject && has_name ? NULL : "a name, and either a label or a call";
    case ACTION_MERGE:
        return edit->label && !edit->call && edit->target ? NULL : "a label and a target";
    case ACTION_REJECT:
    case ACTION_ACCEPT:
        return has_one_subject ? NULL : "either a label or a call";
    case ACTION_SPLIT:
        return edit->label && !edit->call && !edit->target ? NULL : "a label alone";
    case ACTION_RELABEL:
        return edit->call && !edit->label && edit->target ? NULL : "a call and a target";
    default:
        return edit->label || edit->call ? "no label or call" : NULL;
    }
}

static bool read_edit(const cJSON *json, struct request *request, struct refusal *refusal)
{
    struct edit *edit = &request->edit;
    const char *action = json_text(json, "action");
    while (edit->action < N_ACTIONS && !(action && strcmp(action, action_names[edit->action]) == 0))
        edit->action++;
    if (edit->action == N_ACTIONS)
        return refuse(
            refusal, "bad_field",
            "action must be name, merge, split, reject, accept, relabel, freeze or unfreeze");
    if (!read_label(json, "label", &edit->label, refusal) ||
        !read_label(json, "target", &edit->target, refusal) ||
        !read_whole(json, "call", 1, JSON_MAX_WHOLE, &edit->call, refusal) ||
        !read_text(json, "name", edit->name, sizeof edit->name, refusal))
        return false;
    const char *missing = missing_from(edit, json_field(json, "name"));
    return !missing || refuse(refusal, "bad_field", "%s takes %s", action, missing);
}

#define CALL_FILTERS                                                                               \
    " cage from to dictionary label recording from_s to_s metadata outlier min_snr_db max_snr_db "

static const struct {
    const char *name;
    request_reader_fn *read;
    const char *fields; /* Each is between spaces. It is NULL if no client can ask for this. */
} readers[N_REQUEST_TYPES] = {
    [REQUEST_SUBSCRIBE] = {"subscribe", read_subscribe, " topics cages after "},
    [REQUEST_STATUS] = {"status", NULL, " "},
    [REQUEST_CALLS] = {"calls", read_calls, CALL_FILTERS "next limit by_time newest_first count "},
    [REQUEST_GET_CALL] = {"get_call", read_call_number, " call "},
    [REQUEST_TYPES] = {"types", NULL, " dictionary "},
    [REQUEST_EXPORT] = {"export", NULL, " dictionary "},
    [REQUEST_CAGES] = {"cages", NULL, " "},
    [REQUEST_ACTIVITY] = {"activity", read_of_cage, " cage from to "},
    [REQUEST_RACK] = {"rack", read_rack, " cage days to utc_offset_min "},
    [REQUEST_SNAPSHOT] = {"snapshot", read_of_cage, " cage to "},
    [REQUEST_CLIP] = {"clip", read_call_number, " call "},
    [REQUEST_GALLERY] = {"gallery", NULL, " dictionary "},
    [REQUEST_LANDSCAPE] = {"landscape", NULL, " dictionary "},
    [REQUEST_TRIALS] = {"trials", NULL, " "},
    [REQUEST_START_TRIAL] = {"start_trial", read_start_trial,
                             " cage cages name metadata keep_keys time "},
    [REQUEST_STOP_TRIAL] = {"stop_trial", read_of_cages, " cage cages time "},
    [REQUEST_EDIT_TRIAL] = {"edit_trial", read_of_trial,
                            " trial name metadata whole_animal from to "},
    [REQUEST_REMOVE_TRIAL] = {"remove_trial", read_of_trial, " trial "},
    [REQUEST_PAUSE] = {"pause", read_of_cages, " cage cages minutes "},
    [REQUEST_RESUME] = {"resume", read_of_cages, " cage cages "},
    [REQUEST_MARK] = {"mark", read_mark, " cage cages text time "},
    [REQUEST_SET_CLOCK] = {"set_clock", read_clock_rows, " recording clock spans part parts "},
    [REQUEST_ADD_MARKS] = {"add_marks", read_clock_rows, " recording clock marks part parts "},
    [REQUEST_REMOVE_MARK] = {"remove_mark", read_mark_number, " mark "},
    [REQUEST_EDIT] = {"edit", read_edit, " dictionary action label target call name author "},
    [REQUEST_UNDO] = {"undo", read_undo, " dictionary recording author anyones "},
    [REQUEST_REDO] = {"redo", read_undo, " dictionary recording author "},
    [REQUEST_RECORDINGS] = {"recordings", read_calls, " cage next "},
    [REQUEST_STRETCH] = {"stretch", read_stretch, " recording from_s to_s "},
    [REQUEST_SPECTROGRAM] = {"spectrogram", read_stretch, " recording from_s to_s "},
    [REQUEST_AUDIO] = {"audio", read_stretch, " recording from_s to_s "},
    [REQUEST_NEXT_DOUBTFUL] = {"next_doubtful", read_stretch, " recording from_s backwards "},
    [REQUEST_NEXT_DECISION] = {"next_decision", read_stretch, " recording from_s backwards hit "},
    [REQUEST_LOCATE] = {"locate", read_stretch, " recording path "},
    [REQUEST_CORRECT] = {"correct", read_correct,
                         " action recording call calls target from_s to_s at_s name author "},
    [REQUEST_GRID] = {"grid", read_grid, CALL_FILTERS "order like after limit "},
    [REQUEST_QUEUE] = {"queue", NULL, " "},
    [REQUEST_SAMPLE] = {"sample", NULL, " "},
    [REQUEST_SET_KEYS] = {"set_keys", read_set_keys, " recordings "},
    [REQUEST_MODEL] = {"model", NULL, " "},
    [REQUEST_TRAIN] = {"train", read_job, " progress "},
    [REQUEST_ANALYZE] = {"analyze", read_job, " model progress "},
    [REQUEST_DOWNLOAD] = {"download"},
    [REQUEST_RELABEL_ALL] = {"relabel_all", read_job, " dictionary progress "},
    [REQUEST_CANCEL] = {"cancel", NULL, " "},
};

const char *request_name(enum request_type type)
{
    return readers[type].name;
}

/* A misspelt filter would otherwise be ignored, and give a wrong answer that looks right. */
static bool check_fields(const cJSON *json, enum request_type type, struct refusal *refusal)
{
    const cJSON *field;
    cJSON_ArrayForEach (field, json) {
        char spaced[48];
        snprintf(spaced, sizeof spaced, " %.40s ", field->string);
        if (strchr(field->string, ' ') ||
            (!strstr(" type id ", spaced) && !strstr(readers[type].fields, spaced)))
            return refuse(refusal, "unknown_field", "%s has no field \"%.40s\"; it takes%sid",
                          readers[type].name, field->string, readers[type].fields);
        if (json_field(json, field->string) != field)
            return refuse(refusal, "bad_field", "%s is given twice", field->string);
    }
    return true;
}

static bool read_request(const cJSON *json, struct request *request, struct refusal *refusal)
{
    const cJSON *id = json_field(json, "id");
    if (id && !json_is_whole(id, -JSON_MAX_WHOLE, JSON_MAX_WHOLE) &&
        !(cJSON_IsString(id) && strlen(id->valuestring) <= 200))
        return refuse(refusal, "bad_field", "id must be a whole number or a short text");
    request->id = cJSON_Duplicate(id, false);

    const char *type = json_text(json, "type");
    struct suggestion suggestion = {.typed = type ? type : ""};
    for (; request->type < N_REQUEST_TYPES; request->type++) {
        if (!readers[request->type].fields)
            continue;
        if (strcmp(suggestion.typed, readers[request->type].name) == 0)
            return check_fields(json, request->type, refusal) &&
                   read_text(json, "dictionary", request->dictionary, sizeof request->dictionary,
                             refusal) &&
                   read_text(json, "author", request->author, sizeof request->author, refusal) &&
                   (!readers[request->type].read ||
                    readers[request->type].read(json, request, refusal));
        suggestion_consider(&suggestion, readers[request->type].name);
    }
    return refuse(refusal, "unknown_type", "there is no request of type \"%.40s\"; try \"%s\"",
                  suggestion.typed, suggestion.best ? suggestion.best : "subscribe");
}

bool request_parse(const char *line, size_t bytes, struct request *request, struct refusal *refusal)
{
    *request = (struct request){0};
    char *text = memory_format("%.*s", (int)bytes, line);
    /* cJSON would cut a text short at an escaped NUL. */
    bool is_text = strlen(text) == bytes && utf8_is_valid(text) && !strstr(text, "\\u0000");
    cJSON *json = is_text ? cJSON_ParseWithOpts(text, NULL, true) : NULL;
    bool valid = cJSON_IsObject(json)
                     ? read_request(json, request, refusal)
                     : refuse(refusal, "bad_json", "a line must be one JSON object, in UTF-8");
    cJSON_Delete(json);
    free(text);
    return valid;
}

void request_free(struct request *request)
{
    cJSON_Delete(request->id);
    cJSON_Delete(request->note.metadata);
    cJSON_Delete(request->query.metadata);
    cJSON_Delete(request->note.cages);
    cJSON_Delete(request->keys);
    cJSON_Delete(request->download);
    free(request->calls);
    clock_change_free(&request->clock_change);
    request->keys = request->download = NULL;
    request->calls = NULL;
    request->id = request->note.cages = request->note.metadata = request->query.metadata = NULL;
}

bool subscription_covers(const struct subscription *subscription, enum topic topic,
                         const char *cage)
{
    bool covers_cage = !subscription->n_cages || !cage[0];
    for (size_t i = 0; !covers_cage && i < subscription->n_cages; i++)
        covers_cage = strcmp(subscription->cages[i], cage) == 0;
    return covers_cage && topic < N_TOPICS && subscription->topics[topic];
}

cJSON *reply_typed(const char *type, const struct request *request)
{
    cJSON *json = json_typed(type);
    if (request && request->id)
        cJSON_AddItemToObject(json, "id", cJSON_Duplicate(request->id, false));
    return json;
}

cJSON *reply_ok(const struct request *request)
{
    return reply_typed("ok", request);
}

cJSON *reply_error(const struct request *request, const struct refusal *refusal)
{
    cJSON *json = reply_typed("error", request);
    json_add_text(json, "code", refusal->code);
    json_add_text(json, "message", refusal->error.message);
    return json;
}
