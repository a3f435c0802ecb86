/* A hub publishes its dictionaries, retained, and the other hosts take those that their cages use.
 */
#pragma once
#include "daemon/engine/engine.h"
#include "daemon/mqtt/broker.h"

/* Starts as zeros but for the pipeline. */
struct dictionary_exchange {
    struct engine *engine;
    const struct hub_dictionary *subscribed; /* from here to the end of the list */
    uint64_t *published; /* the revision of each dictionary of the library, or 0 */
    size_t n_published, capacity;
};

/* For a new connection, and at the end. */
void dictionary_exchange_restart(struct dictionary_exchange *exchange);

/* Publishes what has changed, or subscribes to what new cages need. */
void dictionary_exchange_work(struct dictionary_exchange *exchange, struct broker *broker);

void dictionary_exchange_take(struct dictionary_exchange *exchange, const char *topic,
                              const char *text, size_t bytes);
