#include "proto/saved_event.h"

#include "core/memory.h"

#include <stdlib.h>

const char *const change_names[] = {[CHANGE_BORN] = "born",
                                    [CHANGE_SPLIT] = "split",
                                    [CHANGE_MERGED] = "merged",
                                    [CHANGE_RETIRED] = "retired"};

struct saved_event {
    enum topic topic;
    union {
        struct call_row call;
        struct gap gap;
        struct pulse pulse;
        struct false_call false_call;
        struct correction correction;
        struct cage_notice notice;
        struct decision decision;
        struct {
            struct dictionary *dictionary;
            struct curation curation;
            bool with_changes;
        };
    };
    void *list; /* the copy of a contour, of a correction's calls or of a curation's types */
    size_t list_bytes;
};

static struct saved_event *create(enum topic topic, const void *list, size_t list_bytes)
{
    struct saved_event *event = NEW(struct saved_event);
    event->topic = topic;
    event->list = memory_copy(list, list_bytes, 1);
    event->list_bytes = list_bytes;
    return event;
}

struct saved_event *saved_event_of_call(const struct call_row *row)
{
    struct saved_event *event = create(row->from.cage[0] ? TOPIC_OVERHEARD : TOPIC_CALL,
                                       row->contour_hz, row->n_contour * sizeof *row->contour_hz);
    event->call = *row;
    event->call.contour_hz = event->list;
    return event;
}

struct saved_event *saved_event_of_pulse(const struct pulse *pulse)
{
    struct saved_event *event = create(TOPIC_PULSE, NULL, 0);
    event->pulse = *pulse;
    return event;
}

struct saved_event *saved_event_of_gap(const struct gap *gap)
{
    struct saved_event *event = create(TOPIC_GAP, NULL, 0);
    event->gap = *gap;
    return event;
}

struct saved_event *saved_event_of_interference(const struct false_call *call)
{
    struct saved_event *event = create(TOPIC_INTERFERENCE, NULL, 0);
    event->false_call = *call;
    return event;
}

struct saved_event *saved_event_of_correction(const struct correction *correction)
{
    struct saved_event *event = create(TOPIC_CORRECTION, correction->calls,
                                       correction->n_calls * sizeof *correction->calls);
    event->correction = *correction;
    event->correction.calls = event->list;
    return event;
}

struct saved_event *saved_event_of_notice(const struct cage_notice *notice)
{
    struct saved_event *event = create(TOPIC_NOTICE, NULL, 0);
    event->notice = *notice;
    return event;
}

struct saved_event *saved_event_of_decision(enum topic topic, const struct decision *decision)
{
    struct saved_event *event = create(topic, NULL, 0);
    event->decision = *decision;
    event->decision.is_retracted |= topic == TOPIC_TRIGGER_RETRACT;
    return event;
}

struct saved_event *saved_event_of_dictionary(struct dictionary *dictionary,
                                              const struct curation *curation, bool with_changes)
{
    struct saved_event *event =
        create(TOPIC_DICTIONARY, curation->types, curation->n_types * sizeof *curation->types);
    event->dictionary = dictionary_retain(dictionary);
    event->curation = *curation;
    event->curation.types = event->list;
    event->with_changes = with_changes;
    return event;
}

void saved_event_destroy(struct saved_event *event)
{
    if (!event)
        return;
    if (event->topic == TOPIC_DICTIONARY)
        dictionary_release(event->dictionary);
    free(event->list);
    free(event);
}

size_t saved_event_bytes(const struct saved_event *event)
{
    return event ? sizeof *event + event->list_bytes : 0;
}

static void add_included(cJSON *entry, const struct curation *curation, int label)
{
    cJSON *list = NULL;
    for (const struct type_curation *type = curation->types;
         type < curation->types + curation->n_types; type++)
        if (type->announced_as == label && type->label != label) {
            list = list ? list : cJSON_AddArrayToObject(entry, "includes");
            cJSON_AddItemToArray(list, cJSON_CreateNumber(type->label));
        }
}

static void add_entries(cJSON *json, const struct dictionary *dictionary,
                        const struct curation *curation)
{
    int *labels = NEW_ARRAY(int, dictionary->n_entries); /* NO_LABEL once it is listed */
    for (size_t i = 0; i < dictionary->n_entries; i++)
        labels[i] = curation_of_type(curation, dictionary->entries[i].label).label;

    cJSON *entries = cJSON_AddArrayToObject(json, "entries");
    for (size_t i = 0; i < dictionary->n_entries; i++) {
        if (labels[i] == NO_LABEL)
            continue;
        struct type_curation type = curation_of_type(curation, labels[i]);
        size_t n_calls = 0;
        enum standing standing = dictionary->entries[i].standing;
        for (size_t other = i; other < dictionary->n_entries; other++)
            if (labels[other] == type.label) {
                n_calls += dictionary->entries[other].n_calls;
                labels[other] = NO_LABEL;
                if (dictionary->entries[other].standing != standing)
                    standing = STANDING_UNKNOWN;
            }
        cJSON *item = json_append_object(entries);
        json_add_whole(item, "label", (uint64_t)type.label);
        json_add_whole(item, "calls", n_calls);
        if (standing != STANDING_UNKNOWN)
            cJSON_AddBoolToObject(item, "stands_apart", standing == STANDING_APART);
        if (dictionary->entries[i].parent)
            json_add_whole(item, "parted_from", (uint64_t)dictionary->entries[i].parent);
        if (dictionary->entries[i].parted_time_s)
            json_add_time(item, "parted_time", dictionary->entries[i].parted_time_s);
        add_included(item, curation, type.label);
        if (type.name[0])
            json_add_text(item, "name", type.name);
        if (type.rejected)
            cJSON_AddTrueToObject(item, "rejected");
    }
    free(labels);
}

static void add_dictionary(cJSON *json, const struct dictionary *dictionary,
                           const struct curation *curation, bool with_changes)
{
    json_add_text(json, "dictionary", dictionary->id);
    json_add_whole(json, "version", (uint64_t)dictionary->version);
    cJSON_AddBoolToObject(json, "provisional", dictionary->provisional);
    cJSON_AddBoolToObject(json, "frozen", curation->frozen);
    add_entries(json, dictionary, curation);
    cJSON *changes = cJSON_AddArrayToObject(json, "changes");
    for (size_t i = 0; with_changes && i < dictionary->n_changes; i++) {
        const struct change *change = &dictionary->changes[i];
        cJSON *item = json_append_object(changes);
        json_add_text(item, "change", change_names[change->kind]);
        json_add_id(item, "from", (uint64_t)change->from);
        json_add_id(item, "to", (uint64_t)change->to);
        if (change->time_s)
            json_add_time(item, "time", change->time_s);
    }
}

cJSON *dictionary_json(const struct dictionary *dictionary, const struct curation *curation)
{
    cJSON *json = json_typed(topic_names[TOPIC_DICTIONARY]);
    add_dictionary(json, dictionary, curation, false);
    return json;
}

static void add_gap(cJSON *json, const struct gap *gap)
{
    json_add_text(json, "cage", gap->cage.name);
    json_add_time(json, "from", gap->from_time_s);
    json_add_time(json, "to", gap->to_time_s);
    json_add_text(json, "reason", gap->reason);
}

static void add_pulse(cJSON *json, const struct pulse *pulse)
{
    json_add_text(json, "cage", pulse->cage.name);
    json_add_whole(json, "recording", pulse->recording);
    json_add_whole(json, "frame", pulse->frame);
    json_add_rounded(json, "onset_s", pulse->onset_s, ONSET_DECIMALS);
    json_add_rounded(json, "offset_s", pulse->offset_s, ONSET_DECIMALS);
    json_add_time(json, "time", pulse->time_s);
}

static void add_false_call(cJSON *json, const struct false_call *call)
{
    json_add_text(json, "cage", call->cage.name);
    json_add_id(json, "call", call->call);
    json_add_whole(json, "recording", call->recording);
    json_add_rounded(json, "onset_s", call->onset_s, ONSET_DECIMALS);
}

struct message *saved_event_message(const struct saved_event *event, uint64_t seq)
{
    cJSON *json = json_typed(topic_names[event->topic]);
    if (seq)
        json_add_whole(json, "seq", seq);
    else
        cJSON_AddFalseToObject(json, "saved");
    const struct cage_id *cage = NULL;
    if (event->topic == TOPIC_CALL || event->topic == TOPIC_OVERHEARD) {
        (event->topic == TOPIC_CALL ? json_add_call : json_add_overheard)(json, &event->call);
        cage = &event->call.cage;
    } else if (event->topic == TOPIC_PULSE) {
        add_pulse(json, &event->pulse);
        cage = &event->pulse.cage;
    } else if (event->topic == TOPIC_GAP) {
        add_gap(json, &event->gap);
        cage = &event->gap.cage;
    } else if (event->topic == TOPIC_INTERFERENCE) {
        add_false_call(json, &event->false_call);
        cage = &event->false_call.cage;
    } else if (event->topic == TOPIC_CORRECTION) {
        json_add_correction(json, &event->correction);
        cage = &event->correction.cage;
    } else if (event->topic == TOPIC_NOTICE) {
        json_add_notice(json, event->notice.cage.name, &event->notice.notice);
        cage = &event->notice.cage;
    } else if (event->topic == TOPIC_TRIGGER || event->topic == TOPIC_TRIGGER_RETRACT) {
        json_add_decision(json, &event->decision);
        cage = &event->decision.cage;
    } else {
        add_dictionary(json, event->dictionary, &event->curation, event->with_changes);
    }
    struct message *message = message_of_json(event->topic, cage, json);
    message->seq = seq;
    return message;
}
