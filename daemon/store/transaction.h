/* Something to be saved as a whole: SQL statements with copies of their values, and the event that
 * announces it. Made on any thread, and written on the store's. */
#pragma once
#include "daemon/store/database.h"
#include "proto/message.h"

/* Stands for the seq that the record's event gets. */
#define SEQ ((struct value){VALUE_SEQ})

struct statement;

struct transaction {
    struct message *event; /* may be NULL */
    struct statement *first, **end;
    size_t bytes;

    /* The store's own. */
    struct transaction *next;
    double queued_s;
};

/* Takes over the event. */
struct transaction *transaction_create(struct message *event);
void transaction_destroy(struct transaction *transaction);

/* `sql` must never be freed. */
void transaction_add(struct transaction *transaction, const char *sql, struct values values);

void transaction_write(const struct transaction *transaction, struct database *database,
                       uint64_t seq);
