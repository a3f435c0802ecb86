#include "proto/message.h"

#include "core/memory.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

const char *const topic_names[N_TOPICS] = {"onset", "call",   "map",     "dictionary",
                                           "gap",   "health", "spectrum"};

enum topic topic_named(const char *name)
{
    enum topic topic = 0;
    while (topic < N_TOPICS && strcmp(topic_names[topic], name) != 0)
        topic++;
    return topic;
}

struct message *message_of_text(enum topic topic, const char *cage, uint64_t seq, const char *text)
{
    size_t bytes = strlen(text);
    struct message *message = memory_zeroed(1, sizeof *message + bytes + 1);
    message->references = 1;
    message->topic = topic;
    snprintf(message->cage, sizeof message->cage, "%s", cage ? cage : "");
    message->seq = seq;
    message->bytes = bytes;
    memcpy(message->text, text, bytes + 1);
    return message;
}

struct message *message_of_json(enum topic topic, const char *cage, cJSON *json)
{
    char *text = json_finish(json);
    struct message *message = message_of_text(topic, cage, 0, text);
    free(text);
    return message;
}

struct message *message_stamped(const struct message *message, uint64_t seq)
{
    int type_bytes = (int)strcspn(message->text, ",");
    const char *rest = message->text + type_bytes;
    char *text =
        seq ? memory_format("%.*s,\"seq\":%" PRIu64 "%s", type_bytes, message->text, seq, rest)
            : memory_format("%.*s,\"saved\":false%s", type_bytes, message->text, rest);
    struct message *stamped = message_of_text(message->topic, message->cage, seq, text);
    free(text);
    return stamped;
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
