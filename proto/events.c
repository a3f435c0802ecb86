#include "proto/events.h"

#include "core/memory.h"

#include <stdlib.h>

enum {
    SECOND_DECIMALS = 6,
    PLACE_DECIMALS = 2,
};

const char *const change_names[] = {[CHANGE_BORN] = "born",
                                    [CHANGE_SPLIT] = "split",
                                    [CHANGE_MERGED] = "merged",
                                    [CHANGE_RETIRED] = "retired"};

static cJSON *of_cage(const char *type, const char *cage)
{
    cJSON *json = json_typed(type);
    json_add_text(json, "cage", cage);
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

struct message *event_onset(const char *cage, uint64_t call, double onset_s)
{
    cJSON *json = of_cage("onset", cage);
    json_add_whole(json, "call", call);
    json_add_rounded(json, "onset_s", onset_s, SECOND_DECIMALS);
    return message_of_json(TOPIC_ONSET, cage, json);
}

struct message *event_retract(const char *cage, uint64_t call)
{
    cJSON *json = of_cage("retract", cage);
    json_add_whole(json, "call", call);
    return message_of_json(TOPIC_ONSET, cage, json);
}

static void add_labelling(cJSON *json, const struct labelling *labelling)
{
    bool is_labelled = labelling->verdict.label != NO_LABEL;
    json_add_id(json, "label", (uint64_t)labelling->verdict.label);
    json_add_rounded(json, "similarity", is_labelled ? labelling->verdict.similarity : NAN, 3);
    cJSON_AddBoolToObject(json, "outlier", labelling->verdict.outlier);
    json_add_text(json, "dictionary", is_labelled ? labelling->dictionary : NULL);
    json_add_id(json, "version", (uint64_t)labelling->version);
    if (labelling->rejected)
        cJSON_AddTrueToObject(json, "rejected");
}

static void add_measures(cJSON *json, const struct measures *measures)
{
    bool is_whistle = measures->jump_class[0];
    for (size_t i = 0; i < (is_whistle ? MEASURE_WIENER_ENTROPY : N_MEASURES); i++)
        json_add_rounded(json, measure_formats[i].name, measures->values[i],
                         measure_formats[i].decimals);
    if (is_whistle)
        json_add_text(json, "jump_class", measures->jump_class);
    cJSON_AddBoolToObject(json, "harmonic", measures->harmonic);
    cJSON_AddBoolToObject(json, "clipped", measures->clipped);
}

struct message *event_call(const struct heard_call *heard)
{
    const struct call *call = heard->call;
    cJSON *json = of_cage("call", heard->cage);
    json_add_whole(json, "call", heard->id);
    json_add_whole(json, "recording", heard->recording);
    json_add_rounded(json, "onset_s", heard->onset_s, SECOND_DECIMALS);
    json_add_rounded(json, "offset_s", heard->offset_s, SECOND_DECIMALS);
    json_add_time(json, "time", heard->time_s);
    add_labelling(json, &heard->labelling);
    add_measures(json, &call->measures);
    json_add_rounded(json, "contour_step_ms", call->contour_step_ms, 4);
    json_add_floats(json, "contour_hz", call->contour_hz, call->n_contour, 1, 1, 0);
    return message_of_json(TOPIC_CALL, heard->cage, json);
}

struct message *event_map(const char *cage, const struct map_view *view, spread_name_fn *name_of,
                          const void *user)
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
        cJSON *call = cJSON_CreateObject();
        json_add_whole(call, "call", point->call);
        json_add_whole(call, "slices", end - first);
        json_add_id(call, "label", (uint64_t)point->label);
        if (name_of(user, point->call))
            json_add_text(call, "name", name_of(user, point->call));
        cJSON_AddItemToArray(calls, call);
    }
    return message_of_json(TOPIC_MAP, cage, json);
}

static void add_entries(cJSON *json, const struct dictionary *dictionary,
                        const struct curation *curation)
{
    size_t *n_calls = NEW_ARRAY(size_t, (size_t)curation->next_label);
    bool *listed = NEW_ARRAY(bool, (size_t)curation->next_label);
    const struct entry *end = dictionary->entries + dictionary->n_entries;
    for (const struct entry *entry = dictionary->entries; entry < end; entry++)
        n_calls[curation->notes[entry->label].announced_as] += entry->n_calls;

    cJSON *entries = cJSON_AddArrayToObject(json, "entries");
    for (const struct entry *entry = dictionary->entries; entry < end; entry++) {
        const struct type_note *note = curation_note(curation, entry->label);
        if (listed[note->announced_as])
            continue;
        listed[note->announced_as] = true;
        cJSON *item = cJSON_CreateObject();
        json_add_whole(item, "label", (uint64_t)note->announced_as);
        json_add_whole(item, "calls", n_calls[note->announced_as]);
        if (note->name[0])
            json_add_text(item, "name", note->name);
        if (note->rejected)
            cJSON_AddTrueToObject(item, "rejected");
        cJSON_AddItemToArray(entries, item);
    }
    free(listed);
    free(n_calls);
}

struct message *event_dictionary(const struct dictionary *dictionary,
                                 const struct curation *curation, bool with_changes)
{
    cJSON *json = json_typed("dictionary");
    json_add_text(json, "dictionary", dictionary->id);
    json_add_whole(json, "version", (uint64_t)dictionary->version);
    cJSON_AddBoolToObject(json, "provisional", dictionary->provisional);
    cJSON_AddBoolToObject(json, "frozen", curation->frozen);
    add_entries(json, dictionary, curation);
    cJSON *changes = cJSON_AddArrayToObject(json, "changes");
    for (size_t i = 0; with_changes && i < dictionary->n_changes; i++) {
        const struct change *change = &dictionary->changes[i];
        cJSON *item = cJSON_CreateObject();
        json_add_text(item, "change", change_names[change->kind]);
        json_add_id(item, "from", (uint64_t)change->from);
        json_add_id(item, "to", (uint64_t)change->to);
        cJSON_AddItemToArray(changes, item);
    }
    return message_of_json(TOPIC_DICTIONARY, NULL, json);
}

struct message *event_spectrum(const char *cage, uint64_t recording, const struct strip *strip)
{
    cJSON *json = of_cage("spectrum", cage);
    json_add_whole(json, "recording", recording);
    json_add_rounded(json, "start_s", strip->start_s, SECOND_DECIMALS);
    json_add_rounded(json, "step_ms", strip->step_ms, SECOND_DECIMALS);
    json_add_rounded(json, "low_hz", strip->low_hz, 0);
    json_add_rounded(json, "high_hz", strip->high_hz, 0);
    json_add_whole(json, "rows", strip->n_rows);
    json_add_bytes(json, "cells", strip->cells, STRIP_COLUMNS * strip->n_rows);
    return message_of_json(TOPIC_SPECTRUM, cage, json);
}

struct message *event_gap(const struct gap *gap)
{
    cJSON *json = of_cage("gap", gap->cage);
    json_add_time(json, "from", gap->from_s);
    json_add_time(json, "to", gap->to_s);
    json_add_text(json, "reason", gap->reason);
    return message_of_json(TOPIC_GAP, gap->cage, json);
}

void json_add_health(cJSON *object, enum health health, const char *detail)
{
    json_add_text(object, "state", health_words[health].name);
    if (health != HEALTH_OK)
        json_add_text(object, "advice", health_words[health].advice);
    if (detail[0])
        json_add_text(object, "detail", detail);
}

struct message *event_health(const char *cage, enum health health, const char *detail)
{
    cJSON *json = of_cage("health", cage);
    json_add_health(json, health, detail);
    return message_of_json(TOPIC_HEALTH, cage, json);
}
