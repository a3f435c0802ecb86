/* Reads the requests that say what happens in cages: trials, marks and pauses. */
#include "config/settings.h"
#include "proto/metadata.h"
#include "proto/request_fields.h"

#include <math.h>
#include <string.h>

/* A pause ends by itself, so that a cage that nobody resumes does not go unheard for weeks. */
static const double usual_pause_min = 60, max_pause_min = 7 * 24 * 60;

static void add_once(cJSON *names, const char *name)
{
    const cJSON *item;
    cJSON_ArrayForEach (item, names)
        if (strcmp(item->valuestring, name) == 0)
            return;
    cJSON_AddItemToArray(names, cJSON_CreateString(name));
}

bool read_of_cages(const cJSON *json, struct request *request, struct refusal *refusal)
{
    struct note_on_cage *note = &request->note;
    *note = (struct note_on_cage){cJSON_CreateArray(), .time_s = NAN, .minutes = usual_pause_min};
    char cage[CAGE_BYTES] = "";
    if (!read_text(json, "cage", cage, sizeof cage, refusal) ||
        !read_time(json, "time", &note->time_s, refusal) ||
        !read_number(json, "minutes", 0.01, max_pause_min, &note->minutes, refusal))
        return false;
    if (cage[0])
        add_once(note->cages, cage);
    const cJSON *cages = json_field(json, "cages");
    if (cages && (!cJSON_IsArray(cages) || cJSON_GetArraySize(cages) > MAX_CAGES))
        return refuse(refusal, "bad_field", "cages must be a list of up to %d names", MAX_CAGES);
    const cJSON *item;
    cJSON_ArrayForEach (item, cages) {
        if (!cJSON_IsString(item) || !is_dotted_name(item->valuestring, CAGE_BYTES))
            return refuse(refusal, "bad_field", "a cage's name has %s", NAME_RULE);
        add_once(note->cages, item->valuestring);
    }
    return note->cages->child || refuse(refusal, "bad_field", "say which cage");
}

bool read_mark(const cJSON *json, struct request *request, struct refusal *refusal)
{
    struct note_on_cage *note = &request->note;
    return read_of_cages(json, request, refusal) &&
           read_text(json, "text", note->text, sizeof note->text, refusal) &&
           (note->text[0] || refuse(refusal, "bad_field", "give a text"));
}

static bool read_name_and_keys(const cJSON *json, struct note_on_cage *note, bool needs_name,
                               struct refusal *refusal)
{
    const cJSON *metadata = json_field(json, "metadata");
    note->metadata = metadata ? cJSON_CreateObject() : NULL;
    refusal->code = "bad_field";
    return read_text(json, "name", note->text, sizeof note->text, refusal) &&
           metadata_add_all(note->metadata, metadata, &refusal->error) &&
           (note->text[0] || !needs_name || refuse(refusal, "bad_field", "give a name"));
}

bool read_start_trial(const cJSON *json, struct request *request, struct refusal *refusal)
{
    return read_of_cages(json, request, refusal) &&
           read_flag(json, "keep_keys", &request->note.keeps_keys, refusal) &&
           read_name_and_keys(json, &request->note, true, refusal);
}

bool read_of_trial(const cJSON *json, struct request *request, struct refusal *refusal)
{
    struct note_on_cage *note = &request->note;
    bool runs_on = cJSON_IsNull(json_field(json, "to"));
    *note = (struct note_on_cage){.time_s = NAN, .end_s = runs_on ? INFINITY : NAN};
    return read_whole(json, "trial", 1, JSON_MAX_WHOLE, &note->trial, refusal) &&
           (note->trial || refuse(refusal, "bad_field", "say which trial")) &&
           read_name_and_keys(json, note, json_field(json, "name"), refusal) &&
           read_flag(json, "whole_animal", &note->is_of_whole_animal, refusal) &&
           read_time(json, "from", &note->time_s, refusal) &&
           (runs_on || read_time(json, "to", &note->end_s, refusal));
}
