/* Brings messages from any thread to the loop, and hands them to its listeners. It remembers the
 * newest map and health of each cage, and the newest event of each dictionary. */
#pragma once
#include "daemon/events/sink.h"
#include "proto/request.h"

#include <uv.h>

struct bus;

/* Embed it, and keep it in place while it is added. */
struct listener {
    void (*hear)(struct listener *listener, struct message *message); /* borrows the message */
    struct listener *next;
    const struct subscription *subscription; /* NULL if it has none */
};

struct bus *bus_create(uv_loop_t *loop);
/* Delivers what is waiting. From then on messages are dropped, and the loop can end. */
void bus_close(struct bus *bus);
/* After the loop has ended and nothing publishes any more. */
void bus_destroy(struct bus *bus);

struct event_sink bus_sink(struct bus *bus);

/* The rest are for the loop's thread. A listener must not be removed from within `hear`. */
void bus_add(struct bus *bus, struct listener *listener);
void bus_remove(struct bus *bus, struct listener *listener);

bool bus_has_subscriber(const struct bus *bus, enum topic topic, const char *cage);

/* The newest map and health of each cage, until the next message is handed out. */
struct message *const *bus_states(const struct bus *bus, size_t *count);
/* The last event of that dictionary that was handed out, until the next message is; or NULL. */
const cJSON *bus_dictionary(const struct bus *bus, const char *id);
/* Hands out this last message of a cage at once, and then forgets the cage's state. */
void bus_remove_cage(struct bus *bus, struct message *message);

/* Of the last stored event that was handed out, or that an earlier run stored. */
uint64_t bus_last_seq(const struct bus *bus);
void bus_set_last_seq(struct bus *bus, uint64_t seq);
