/* One line of the protocol, made once and shared by all who send it. */
#pragma once
#include "config/config.h"
#include "proto/json.h"

#include <stdatomic.h>

enum {
    PROTOCOL_VERSION = 1,
};

enum topic {
    TOPIC_ONSET, /* and retract */
    TOPIC_CALL,
    TOPIC_MAP,
    TOPIC_DICTIONARY,
    TOPIC_GAP,
    TOPIC_INTERFERENCE,
    TOPIC_OVERHEARD,
    TOPIC_PULSE,
    TOPIC_CORRECTION,
    TOPIC_NOTICE,
    TOPIC_TRIGGER,
    TOPIC_TRIGGER_RETRACT,
    TOPIC_HEALTH,
    TOPIC_SPECTRUM, /* made only while someone subscribes to it by name */
    TOPIC_SOUNDING, /* The same holds for this. */
    TOPIC_MAP_SUMMARY,
    N_TOPICS,
    TOPIC_NONE = N_TOPICS, /* a reply */
};
extern const char *const topic_names[N_TOPICS];

/* TOPIC_NONE if there is none of that name. */
enum topic topic_named(const char *name);

/* Only the newest message of such a topic matters for each cage. */
static inline bool topic_is_state(enum topic topic)
{
    return topic == TOPIC_MAP || topic == TOPIC_MAP_SUMMARY || topic == TOPIC_HEALTH;
}

/* A cage of this computer, or on a hub one of another host. */
struct cage_id {
    char name[CAGE_BYTES]; /* unique in the store */
    char host[NAME_BYTES]; /* empty for this computer's own */
};

struct cage_id cage_id_of(const char *name, const char *host);

static inline bool cage_is_remote(const struct cage_id *cage)
{
    return cage->host[0];
}

struct message {
    atomic_int references;
    enum topic topic;
    struct cage_id cage; /* empty if it concerns no one cage */
    uint64_t seq;        /* 0 unless stored */
    size_t bytes;        /* of the text, which has no line end */
    char text[];
};

/* `cage` may be NULL. The first takes over the JSON. */
struct message *message_of_json(enum topic topic, const struct cage_id *cage, cJSON *json);
struct message *message_of_text(enum topic topic, const struct cage_id *cage, uint64_t seq,
                                const char *text);

/* Both accept NULL. */
struct message *message_retain(struct message *message);
void message_release(struct message *message);
