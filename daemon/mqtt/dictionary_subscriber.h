/* On a host of a facility: takes the hub's dictionaries that its cages label with. For the broker's
 * thread. */
#pragma once
#include "daemon/engine/engine.h"
#include "daemon/mqtt/broker.h"

/* Starts as zeros but for the engine, and so again for each new connection. */
struct dictionary_subscriber {
    struct engine *engine;
    const struct hub_dictionary *subscribed; /* from here to the end of the engine's list */
};

/* Subscribes to what new cages need. */
void dictionary_subscriber_update(struct dictionary_subscriber *subscriber, struct broker *broker);

void dictionary_subscriber_take(struct dictionary_subscriber *subscriber, const char *topic,
                                const char *text, size_t bytes);
