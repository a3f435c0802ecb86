#include "proto/replies.h"

void reply_append_call(void *list, const struct stored_call *call)
{
    cJSON_AddItemToArray(list, stored_call_json(call));
}

void reply_add_call(void *reply, const struct stored_call *call)
{
    cJSON_AddItemToObject(reply, "call", stored_call_json(call));
}

void reply_append_decision(void *list, const struct decision *decision)
{
    json_add_decision_row(json_append_object(list), decision);
}

void reply_append_trial(void *list, const struct trial *trial)
{
    cJSON *json = json_append_object(list);
    json_add_whole(json, "trial", trial->id);
    json_add_text(json, "cage", trial->cage);
    json_add_text(json, "name", trial->name);
    cJSON_AddRawToObject(json, "metadata", trial->metadata);
    json_add_time(json, "from", trial->from_time_s);
    json_add_time(json, "to", trial->to_time_s);
}

void reply_append_mark(void *list, const struct mark *mark)
{
    cJSON *json = json_append_object(list);
    json_add_whole(json, "mark", mark->id);
    json_add_text(json, "cage", mark->cage);
    json_add_text(json, "text", mark->text);
    json_add_time(json, "time", mark->time_s);
}

void reply_append_cage(void *list, const struct cage_summary *cage)
{
    cJSON *json = json_append_object(list);
    json_add_text(json, "cage", cage->cage);
    if (cage->host)
        json_add_text(json, "host", cage->host);
    json_add_text(json, "preset", cage->preset);
    json_add_text(json, "dictionary", cage->dictionary);
    json_add_whole(json, "calls", cage->n_calls);
    json_add_rounded(json, "listened_s", cage->listened_s, 1);
    json_add_time(json, "from", cage->from_time_s);
    json_add_time(json, "to", cage->to_time_s);
    if (cage->has_guessed_times)
        cJSON_AddTrueToObject(json, "time_is_guess");
}

void reply_append_count(void *list, const struct activity_count *count)
{
    double numbers[] = {count->bin_time_s, count->label == NO_LABEL ? NAN : (double)count->label,
                        (double)count->n_calls};
    cJSON_AddItemToArray(list, cJSON_CreateDoubleArray(numbers, 3));
}

void reply_append_listened(void *list, const struct activity_listened *listened)
{
    double numbers[] = {listened->bin_time_s, rounded(listened->listened_s, TIME_DECIMALS)};
    cJSON_AddItemToArray(list, cJSON_CreateDoubleArray(numbers, 2));
}

void reply_append_link(void *list, const struct lineage_link *link)
{
    cJSON *json = json_append_object(list);
    json_add_whole(json, "version", (uint64_t)link->version);
    json_add_text(json, "change", link->change);
    json_add_id(json, "from", (uint64_t)link->from_label);
    json_add_id(json, "to", (uint64_t)link->to_label);
    if (!isnan(link->time_s))
        json_add_time(json, "time", link->time_s);
}

void reply_add_snapshot(cJSON *reply, const struct map_snapshot *snapshot)
{
    cJSON_AddRawToObject(reply, "map", snapshot->event ? snapshot->event : "null");
    json_add_time(reply, "time", snapshot->time_s);
    json_add_time(reply, "from", snapshot->first_time_s);
    json_add_time(reply, "to", snapshot->last_time_s);
}

cJSON *reply_append_type(cJSON *types, int label, const struct patch *centroid)
{
    cJSON *json = json_append_object(types);
    json_add_id(json, "label", (uint64_t)label);
    json_add_rounded(json, "duration_ms", centroid->duration_ms, 0);
    json_add_bytes(json, "centroid", centroid->cells, PATCH_CELLS);
    return cJSON_AddArrayToObject(json, "examples");
}

void reply_append_example(cJSON *examples, const struct training_call *call)
{
    cJSON *json = json_append_object(examples);
    json_add_whole(json, "call", call->id);
    json_add_rounded(json, "duration_ms", call->patch.duration_ms, 0);
    json_add_bytes(json, "patch", call->patch.cells, PATCH_CELLS);
}

void reply_append_point(void *points, const struct training_call *call, const place position)
{
    cJSON *json = json_append_object(points);
    json_add_whole(json, "call", call->id);
    json_add_id(json, "label", (uint64_t)call->match.label);
    json_add_rounded(json, "x", position[0], 2);
    json_add_rounded(json, "y", position[1], 2);
}
