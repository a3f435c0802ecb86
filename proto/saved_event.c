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
        struct false_call false_call;
        struct {
            struct dictionary *dictionary;
            struct curation curation;
            bool with_changes;
        };
    };
    void *list; /* the copy of a contour or of a curation's types */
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
    struct saved_event *event =
        create(TOPIC_CALL, row->contour_hz, row->n_contour * sizeof *row->contour_hz);
    event->call = *row;
    event->call.contour_hz = event->list;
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

struct saved_event *saved_event_of_dictionary(struct dictionary *dictionary,
                                              const struct curation *curation, bool with_changes)
{
    struct saved_event *event = create(TOPIC_DICTIONARY, curation->types,
                                       (size_t)curation->next_label * sizeof *curation->types);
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

static void add_entries(cJSON *json, const struct dictionary *dictionary,
                        const struct curation *curation)
{
    size_t *n_calls = NEW_ARRAY(size_t, (size_t)curation->next_label);
    bool *listed = NEW_ARRAY(bool, (size_t)curation->next_label);
    const struct entry *end = dictionary->entries + dictionary->n_entries;
    for (const struct entry *entry = dictionary->entries; entry < end; entry++)
        n_calls[curation->types[entry->label].announced_as] += entry->n_calls;

    cJSON *entries = cJSON_AddArrayToObject(json, "entries");
    for (const struct entry *entry = dictionary->entries; entry < end; entry++) {
        const struct type_curation *note = curation_of_type(curation, entry->label);
        if (listed[note->announced_as])
            continue;
        listed[note->announced_as] = true;
        cJSON *item = json_append_object(entries);
        json_add_whole(item, "label", (uint64_t)note->announced_as);
        json_add_whole(item, "calls", n_calls[note->announced_as]);
        if (note->name[0])
            json_add_text(item, "name", note->name);
        if (note->rejected)
            cJSON_AddTrueToObject(item, "rejected");
    }
    free(listed);
    free(n_calls);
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
    if (event->topic == TOPIC_CALL) {
        json_add_call(json, &event->call);
        cage = &event->call.cage;
    } else if (event->topic == TOPIC_GAP) {
        add_gap(json, &event->gap);
        cage = &event->gap.cage;
    } else if (event->topic == TOPIC_INTERFERENCE) {
        add_false_call(json, &event->false_call);
        cage = &event->false_call.cage;
    } else {
        add_dictionary(json, event->dictionary, &event->curation, event->with_changes);
    }
    struct message *message = message_of_json(event->topic, cage, json);
    message->seq = seq;
    return message;
}
