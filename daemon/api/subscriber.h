/* What waits to be sent to one client: its replies, the events of its subscription, and the newest
 * state of each cage. It decides what comes next, and does no I/O. Starts as all zeros. */
#pragma once
#include "daemon/events/message_queue.h"
#include "proto/request.h"

enum {
    MAX_QUEUED_BYTES = 8 << 20,
    REPLAY_PAGE_EVENTS = 500,
};

struct subscriber {
    struct message_queue events; /* and replies */
    struct message_queue states;
    bool sends_state_next;
    size_t n_unsent_replies;

    bool is_subscribed;
    struct subscription subscription;
    uint64_t n_subscriptions;
    bool is_replaying;
    uint64_t sent_seq; /* stored events up to this one are not sent live */
};

void subscriber_free(struct subscriber *subscriber);

/* Replaces any earlier subscription. */
void subscriber_subscribe(struct subscriber *subscriber, const struct subscription *subscription);
void subscriber_unsubscribe(struct subscriber *subscriber);

/* Takes over a message of no topic. */
void subscriber_add_reply(struct subscriber *subscriber, struct message *reply);

enum offer_outcome {
    OFFER_UNWANTED,
    OFFER_TAKEN,
    OFFER_TOO_SLOW, /* too much lay unread, and has all been dropped */
};
/* Borrows a message from the bus. */
enum offer_outcome subscriber_offer(struct subscriber *subscriber, struct message *message);

/* The caller releases it. NULL if there is none for now. */
struct message *subscriber_next(struct subscriber *subscriber);

/* Stored events of a replay, which are read in pages as the client takes them. */
struct replay_page {
    uint64_t subscription_number;
    struct subscription subscription;
    uint64_t seq; /* after which to read; then, the last that was looked at */
    struct message *events[REPLAY_PAGE_EVENTS];
    size_t n_events;
};

/* `last_seq` is that of the last stored event that the bus has handed out. Ends the replay once it
 * has got there. Otherwise, if there is room for another page, returns one to be filled. */
struct replay_page *subscriber_next_page(struct subscriber *subscriber, uint64_t last_seq);
/* Takes over the page. Returns false if it was for a subscription that has ended meanwhile. */
bool subscriber_take_page(struct subscriber *subscriber, struct replay_page *page);
