#include "proto/events.h"

#include "proto/call_row.h"

enum {
    PLACE_DECIMALS = 2,
};

static cJSON *of_cage(const char *type, const struct cage_id *cage)
{
    cJSON *json = json_typed(type);
    json_add_text(json, "cage", cage->name);
    return json;
}

struct message *event_hello(const char *host, const char *store)
{
    cJSON *json = json_typed("hello");
    json_add_whole(json, "protocol", PROTOCOL_VERSION);
    json_add_text(json, "host", host);
    json_add_text(json, "store", store);
    json_add_text(json, "squeakd", SQUEAKD_VERSION);
    return message_of_json(TOPIC_NONE, NULL, json);
}

struct message *event_onset(const struct cage_id *cage, const struct squeak_finding *onset,
                            double onset_s)
{
    cJSON *json = of_cage("onset", cage);
    json_add_whole(json, "call", onset->id);
    json_add_rounded(json, "onset_s", onset_s, ONSET_DECIMALS);
    json_add_rounded(json, "pitch_hz", onset->pitch_hz, 1);
    json_add_rounded(json, "level_dbfs", onset->level_dbfs, 1);
    return message_of_json(TOPIC_ONSET, cage, json);
}

struct message *event_sounding(const struct cage_id *cage, const struct sounding *sounding,
                               double heard_s, int label, const char *name, double confidence)
{
    cJSON *json = of_cage("sounding", cage);
    json_add_whole(json, "call", sounding->call);
    json_add_rounded(json, "at_ms", sounding->at_ms, 2);
    json_add_rounded(json, "heard_s", heard_s, ONSET_DECIMALS);
    json_add_rounded(json, "pitch_hz", sounding->pitch_hz, 1);
    json_add_rounded(json, "level_dbfs", sounding->level_dbfs, 1);
    json_add_id(json, "label", (uint64_t)label);
    json_add_text(json, "name", name[0] ? name : NULL);
    json_add_rounded(json, "confidence", confidence, SIMILARITY_DECIMALS);
    return message_of_json(TOPIC_SOUNDING, cage, json);
}

struct message *event_retract(const struct cage_id *cage, uint64_t call)
{
    cJSON *json = of_cage("retract", cage);
    json_add_whole(json, "call", call);
    return message_of_json(TOPIC_ONSET, cage, json);
}

static cJSON *of_map(enum topic topic, const struct cage_id *cage, const struct map_view *view,
                     const struct map_legend *legend)
{
    cJSON *json = of_cage(topic_names[topic], cage);
    json_add_whole(json, "step", view->step);
    json_add_time(json, "time", view->n ? view->points[view->n - 1].time_s : NAN);
    json_add_text(json, "dictionary", legend->dictionary);
    json_add_id(json, "version", (uint64_t)legend->version);
    return json;
}

static cJSON *append_map_call(cJSON *calls, const struct map_view *view,
                              const struct map_call *call)
{
    cJSON *json = json_append_object(calls);
    json_add_whole(json, "call", view->points[call->slices.first].call);
    json_add_id(json, "label", (uint64_t)call->label);
    return json;
}

struct message *event_map(const struct cage_id *cage, const struct map_view *view,
                          const struct map_legend *legend)
{
    cJSON *json = of_map(TOPIC_MAP, cage, view, legend);
    json_add_whole(json, "first_slice", view->first_slice);
    json_add_floats(json, "points", (const float *)view->places, view->n, (size_t)view->dimensions,
                    sizeof(place) / sizeof(float), PLACE_DECIMALS);
    cJSON *calls = cJSON_AddArrayToObject(json, "calls");
    for (size_t i = 0; i < legend->n_calls; i++) {
        const struct map_call *call = &legend->calls[i];
        cJSON *item = append_map_call(calls, view, call);
        json_add_whole(item, "slices", call->slices.end - call->slices.first);
        if (call->name)
            json_add_text(item, "name", call->name);
    }
    return message_of_json(TOPIC_MAP, cage, json);
}

struct message *event_map_summary(const struct cage_id *cage, const struct map_view *view,
                                  const struct map_legend *legend)
{
    cJSON *json = of_map(TOPIC_MAP_SUMMARY, cage, view, legend);
    cJSON *calls = cJSON_AddArrayToObject(json, "calls");
    for (size_t i = 0; i < legend->n_calls; i++) {
        struct trajectory slices = legend->calls[i].slices;
        json_add_floats(append_map_call(calls, view, &legend->calls[i]), "point",
                        (const float *)&view->places[(slices.first + slices.end) / 2],
                        (size_t)view->dimensions, 1, 1, PLACE_DECIMALS);
    }
    return message_of_json(TOPIC_MAP_SUMMARY, cage, json);
}

struct message *event_spectrum(const struct cage_id *cage, uint64_t recording,
                               const struct strip *strip)
{
    cJSON *json = of_cage("spectrum", cage);
    json_add_whole(json, "recording", recording);
    json_add_rounded(json, "start_s", strip->start_s, ONSET_DECIMALS);
    json_add_rounded(json, "step_ms", strip->step_ms, ONSET_DECIMALS);
    json_add_rounded(json, "low_hz", strip->low_hz, 0);
    json_add_rounded(json, "high_hz", strip->high_hz, 0);
    json_add_whole(json, "rows", strip->n_rows);
    json_add_bytes(json, "cells", strip->cells, STRIP_COLUMNS * strip->n_rows);
    return message_of_json(TOPIC_SPECTRUM, cage, json);
}

struct message *event_current_dictionary(const cJSON *dictionary)
{
    cJSON *json = cJSON_Duplicate(dictionary, true);
    cJSON_DeleteItemFromObjectCaseSensitive(json, "seq");
    cJSON_DeleteItemFromObjectCaseSensitive(json, "saved");
    cJSON_ReplaceItemInObjectCaseSensitive(json, "changes", cJSON_CreateArray());
    cJSON_AddTrueToObject(json, "current");
    return message_of_json(TOPIC_DICTIONARY, NULL, json);
}

void json_add_health(cJSON *object, enum health health, const char *detail)
{
    json_add_text(object, "state", health_words[health].name);
    if (health != HEALTH_OK)
        json_add_text(object, "advice", health_words[health].advice);
    if (detail[0])
        json_add_text(object, "detail", detail);
}

struct message *event_health(const struct cage_id *cage, enum health health, const char *detail)
{
    cJSON *json = of_cage("health", cage);
    json_add_health(json, health, detail);
    return message_of_json(TOPIC_HEALTH, cage, json);
}
