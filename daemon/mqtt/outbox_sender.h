/* Publishes the store's outbox in order, and remembers how far the broker has taken it. */
#pragma once
#include "daemon/mqtt/broker.h"
#include "daemon/store/store.h"

enum {
    MAX_UNDER_WAY = 64,
};

/* A hub has room for this many messages after that position. Without word from it, that lapses. */
struct allowance {
    uint64_t after, n_messages;
    double until_s;
};

struct cursor {
    struct store *store;
    struct database *database;
    const char *host;
    uint64_t sent, delivered, saved; /* positions in the outbox */
    struct allowance allowance;
    bool may_have_more;
    struct {
        int id;
        uint64_t position;
    } under_way[MAX_UNDER_WAY];
    size_t first, n_under_way;
};

bool cursor_open(struct cursor *cursor, struct store *store, const char *host, struct error *error);
void cursor_close(struct cursor *cursor);

/* For a new connection: what was not delivered is sent again. */
void cursor_restart(struct cursor *cursor);
/* Sends everything after this position again. */
void cursor_rewind(struct cursor *cursor, uint64_t position);

void cursor_allow(struct cursor *cursor, uint64_t after, uint64_t n_messages);

void cursor_send(struct cursor *cursor, struct broker *broker);
void cursor_note_delivery(struct cursor *cursor, int id);

void cursor_save(struct cursor *cursor);
/* It stops counting at 100,000. */
size_t cursor_count_unsent(struct cursor *cursor);
