/* Publishes the store's outbox in order, at the pace that a hub allows, and remembers how far the
 * broker has taken it. Use from one thread at a time. */
#pragma once
#include "daemon/store/store.h"
#include "proto/mqtt.h"

enum {
    MAX_UNDER_WAY = 64,
};

/* Returns the id under which its delivery will be noted, or 0 if it was not sent. */
typedef int outbox_publish_fn(void *user, const char *cage, const char *type, const char *text);

struct outbox_sender {
    struct store *store;
    struct database *database;
    uint64_t n_openings; /* of the store, when that was connected */
    struct origin origin;
    uint64_t sent, delivered, saved; /* positions in the outbox */
    struct hub_progress allowance;
    double allowance_until_s;
    bool may_have_more; /* set it when the store may have gained a row */
    struct {
        int id;
        uint64_t position;
    } under_way[MAX_UNDER_WAY];
    size_t first, n_under_way;
};

/* The host's name is borrowed. Close it whether it succeeds or not. */
bool outbox_sender_open(struct outbox_sender *sender, struct store *store, const char *host,
                        struct error *error);
void outbox_sender_close(struct outbox_sender *sender);

/* For a new connection: what was not delivered is sent again. */
void outbox_sender_restart(struct outbox_sender *sender);

/* Keeps within the hub's room, and goes back to its position if it asks. Without further word from
 * the hub the limit lapses after a few seconds, so that other subscribers are still served. */
void outbox_sender_follow(struct outbox_sender *sender, struct hub_progress progress);

void outbox_sender_send(struct outbox_sender *sender, outbox_publish_fn *publish, void *user);
void outbox_sender_note_delivery(struct outbox_sender *sender, int id);

void outbox_sender_save(struct outbox_sender *sender);
/* It stops counting at 100,000. */
size_t outbox_sender_count_unsent(struct outbox_sender *sender);
