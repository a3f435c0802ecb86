/* The order in which this host's own rows go to a broker. Triggers fill it: a row that is written
 * or changed gets the next position. Failures of reading stick to the database. */
#pragma once
#include "core/measure/texture.h"
#include "daemon/store/transaction.h"

struct outbox_item {
    uint64_t position;
    const char *cage, *type;
    const char *json;
    const void *packed_patch; /* of a call */
    size_t packed_bytes;
    struct texture texture;
};

/* The item is good only meanwhile. Returns whether to go on. */
typedef bool outbox_item_fn(void *user, const struct outbox_item *item);

/* Visits the items after one position and up to another, in order. */
void stored_outbox(struct database *database, uint64_t after, uint64_t last, outbox_item_fn *visit,
                   void *user);

/* The position of the item that is `count` > 0 after this one; 0 if there are not so many. */
uint64_t stored_outbox_position(struct database *database, uint64_t after, uint64_t count);
/* It stops counting at 100,000. */
size_t stored_outbox_count(struct database *database, uint64_t after);

/* The last position that the broker has acknowledged. */
uint64_t stored_delivered_position(struct database *database);
void transaction_add_delivered_position(struct transaction *transaction, uint64_t position);

/* Moves the next position on to one that follows the clock, so that a store that is restored from a
 * backup gives none out twice. */
void transaction_advance_outbox(struct transaction *transaction, double time_s);
