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

struct message *event_onset(const struct cage_id *cage, uint64_t call, double onset_s)
{
    cJSON *json = of_cage("onset", cage);
    json_add_whole(json, "call", call);
    json_add_rounded(json, "onset_s", onset_s, ONSET_DECIMALS);
    return message_of_json(TOPIC_ONSET, cage, json);
}

struct message *event_retract(const struct cage_id *cage, uint64_t call)
{
    cJSON *json = of_cage("retract", cage);
    json_add_whole(json, "call", call);
    return message_of_json(TOPIC_ONSET, cage, json);
}

struct message *event_map(const struct cage_id *cage, const struct map_view *view,
                          spread_name_fn *name_of, const void *user)
{
    cJSON *json = of_cage("map", cage);
    json_add_whole(json, "step", view->step);
    json_add_whole(json, "first_slice", view->first_slice);
    json_add_floats(json, "points", (const float *)view->places, view->n, (size_t)view->dimensions,
                    sizeof(place) / sizeof(float), PLACE_DECIMALS);
    cJSON *calls = cJSON_AddArrayToObject(json, "calls");
    for (size_t first = 0, end; first < view->n; first = end) {
        const struct map_point *point = &view->points[first];
        for (end = first; end < view->n && view->points[end].call == point->call;)
            end++;
        cJSON *call = json_append_object(calls);
        json_add_whole(call, "call", point->call);
        json_add_whole(call, "slices", end - first);
        json_add_id(call, "label", (uint64_t)point->label);
        if (name_of(user, point->call))
            json_add_text(call, "name", name_of(user, point->call));
    }
    return message_of_json(TOPIC_MAP, cage, json);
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
