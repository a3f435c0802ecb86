/* Where messages go: the daemon's bus, standard output, or nowhere. */
#pragma once
#include "proto/message.h"

/* `publish` takes over the reference, and may be called on any thread. All zeros discards. */
struct event_sink {
    void (*publish)(void *user, struct message *message);
    void *user;
};

static inline void event_sink_publish(struct event_sink sink, struct message *message)
{
    if (sink.publish)
        sink.publish(sink.user, message);
    else
        message_release(message);
}
