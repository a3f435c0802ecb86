#include "proto/message.h"

#include "core/memory.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

const char *const topic_names[N_TOPICS] = {
    "onset",     "call",     "map",        "dictionary", "gap",     "interference",
    "overheard", "pulse",    "correction", "notice",     "trigger", "trigger_retract",
    "health",    "spectrum", "sounding",   "map_summary"};

enum topic topic_named(const char *name)
{
    enum topic topic = 0;
    while (topic < N_TOPICS && strcmp(topic_names[topic], name) != 0)
        topic++;
    return topic;
}

struct cage_id cage_id_of(const char *name, const char *host)
{
    struct cage_id cage = {0};
    snprintf(cage.name, sizeof cage.name, "%s", name);
    snprintf(cage.host, sizeof cage.host, "%s", host);
    return cage;
}

struct message *message_of_text(enum topic topic, const struct cage_id *cage, uint64_t seq,
                                const char *text)
{
    size_t bytes = strlen(text);
    struct message *message = memory_zeroed(1, sizeof *message + bytes + 1);
    message->references = 1;
    message->topic = topic;
    if (cage)
        message->cage = *cage;
    message->seq = seq;
    message->bytes = bytes;
    memcpy(message->text, text, bytes + 1);
    return message;
}

struct message *message_of_json(enum topic topic, const struct cage_id *cage, cJSON *json)
{
    char *text = json_finish(json);
    struct message *message = message_of_text(topic, cage, 0, text);
    free(text);
    return message;
}

struct message *message_retain(struct message *message)
{
    if (message)
        message->references++;
    return message;
}

void message_release(struct message *message)
{
    if (message && --message->references == 0)
        free(message);
}
