/* Brings messages from any thread to the loop, and hands them to its listeners. It remembers the
 * newest map and health of each cage. */
#pragma once
#include "proto/request.h"

#include <uv.h>

struct hub;

/* Embed it, and keep it in place while it is added. */
struct listener {
    void (*hear)(struct listener *listener, struct message *message); /* borrows the message */
    struct listener *next;
    const struct subscription *subscription; /* NULL if it has none */
};

struct hub *hub_create(uv_loop_t *loop);
/* Delivers what is waiting. From then on messages are dropped, and the loop can end. */
void hub_close(struct hub *hub);
/* After the loop has ended and nothing publishes any more. */
void hub_destroy(struct hub *hub);

struct outlet hub_outlet(struct hub *hub);

/* The rest are for the loop's thread. A listener must not be removed from within `hear`. */
void hub_add(struct hub *hub, struct listener *listener);
void hub_remove(struct hub *hub, struct listener *listener);

bool hub_has_subscriber(const struct hub *hub, enum topic topic, const char *cage);

/* Tells the listener the current state. */
void hub_catch_up(struct hub *hub, struct listener *listener);
/* Tells everyone at once, and then forgets the state of the message's cage. */
void hub_say_farewell(struct hub *hub, struct message *message);

/* Of the last stored event that was handed out, or that an earlier run stored. */
uint64_t hub_last_seq(const struct hub *hub);
void hub_set_last_seq(struct hub *hub, uint64_t seq);
