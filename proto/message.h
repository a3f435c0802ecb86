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
    TOPIC_HEALTH,
    TOPIC_SPECTRUM, /* made only while someone subscribes to it by name */
    N_TOPICS,
    TOPIC_NONE = N_TOPICS, /* a reply */
};
extern const char *const topic_names[N_TOPICS];

/* TOPIC_NONE if there is none of that name. */
enum topic topic_named(const char *name);

/* Only the newest message of such a topic matters for each cage. */
static inline bool topic_is_state(enum topic topic)
{
    return topic == TOPIC_MAP || topic == TOPIC_HEALTH;
}

struct message {
    atomic_int references;
    enum topic topic;
    char cage[CAGE_BYTES]; /* empty if it concerns no one cage */
    uint64_t seq;          /* 0 unless stored */
    size_t bytes;          /* of the text, which has no line end */
    char text[];
};

/* `cage` may be NULL. The first takes over the JSON. */
struct message *message_of_json(enum topic topic, const char *cage, cJSON *json);
struct message *message_of_text(enum topic topic, const char *cage, uint64_t seq, const char *text);

/* A copy with "seq" after its type, or for seq 0 with "saved":false. */
struct message *message_stamped(const struct message *message, uint64_t seq);

/* Both accept NULL. */
struct message *message_retain(struct message *message);
void message_release(struct message *message);

/* Where messages go. `publish` takes over the reference, and may be called on any thread. */
struct event_sink {
    void (*publish)(void *user, struct message *message);
    void *user;
};

static inline void event_sink_publish(struct event_sink sink, struct message *message)
{
    sink.publish(sink.user, message);
}
