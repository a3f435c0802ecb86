/* Reads the requests that add marks, and those about other instruments' clocks. */
#include "config/settings.h"
#include "proto/request_fields.h"

#include <math.h>
#include <string.h>

static bool has_name(const cJSON *names, const char *name)
{
    const cJSON *item;
    cJSON_ArrayForEach (item, names)
        if (strcmp(item->valuestring, name) == 0)
            return true;
    return false;
}

bool read_mark(const cJSON *json, struct request *request, struct refusal *refusal)
{
    struct note_on_cage *note = &request->note;
    note->time_s = NAN;
    note->cages = cJSON_CreateArray();
    if (!read_text(json, "cage", note->cage, sizeof note->cage, refusal) ||
        !read_text(json, "text", note->text, sizeof note->text, refusal) ||
        !read_time(json, "time", &note->time_s, refusal))
        return false;
    if (note->cage[0])
        cJSON_AddItemToArray(note->cages, cJSON_CreateString(note->cage));
    const cJSON *cages = json_field(json, "cages");
    if (cages && (!cJSON_IsArray(cages) || cJSON_GetArraySize(cages) > MAX_CAGES))
        return refuse(refusal, "bad_field", "cages must be a list of up to %d names", MAX_CAGES);
    const cJSON *item;
    cJSON_ArrayForEach (item, cages) {
        if (!cJSON_IsString(item) || !is_dotted_name(item->valuestring, CAGE_BYTES))
            return refuse(refusal, "bad_field", "a cage's name has %s", NAME_RULE);
        if (!has_name(note->cages, item->valuestring))
            cJSON_AddItemToArray(note->cages, cJSON_Duplicate(item, false));
    }
    return (note->cages->child || refuse(refusal, "bad_field", "say which cage")) &&
           (note->text[0] || refuse(refusal, "bad_field", "give a text"));
}

static double number_at(const cJSON *row, int index)
{
    double number = cJSON_GetNumberValue(cJSON_GetArrayItem(row, index));
    return fabs(number) < 1e11 ? number : NAN;
}

static bool is_span(const cJSON *row)
{
    return cJSON_GetArraySize(row) == 4 && number_at(row, 0) < number_at(row, 1) &&
           !isnan(number_at(row, 2)) && number_at(row, 3) > 0;
}

static bool is_mark(const cJSON *row)
{
    const char *text = cJSON_GetStringValue(cJSON_GetArrayItem(row, 1));
    return cJSON_GetArraySize(row) == 2 && number_at(row, 0) >= 0 && text && text[0] &&
           strlen(text) < NOTE_BYTES && !strpbrk(text, "\r\n");
}

bool read_clock_rows(const cJSON *json, struct request *request, struct refusal *refusal)
{
    struct clock_rows *rows = &request->clock_rows;
    if (!read_whole(json, "recording", 1, JSON_MAX_WHOLE, &rows->recording, refusal) ||
        !read_text(json, "clock", rows->clock, sizeof rows->clock, refusal))
        return false;
    if (!rows->recording || !is_name(rows->clock))
        return refuse(refusal, "bad_field",
                      "give a recording, and a clock whose name has " NAME_RULE);
    bool has_spans = request->type == REQUEST_SET_CLOCK;
    const cJSON *list = json_field(json, has_spans ? "spans" : "marks");
    bool valid = cJSON_IsArray(list) && list->child;
    const cJSON *row;
    cJSON_ArrayForEach (row, list)
        valid = valid && cJSON_IsArray(row) && (has_spans ? is_span : is_mark)(row);
    if (!valid)
        return refuse(refusal, "bad_field", "%s",
                      has_spans ? "spans must be a list of [from_s, to_s, clock_s, rate]"
                                : "marks must be a list of [at_s, text]");
    rows->json = cJSON_PrintUnformatted(list);
    return true;
}
